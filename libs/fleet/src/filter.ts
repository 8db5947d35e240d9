import type { SiteView } from "@gridsig/contract";
import { z } from "zod";

/** A query parameter that may be given more than once. */
export function repeatable(description: string): z.ZodOptional<z.ZodType<string[]>> {
  return z
    .preprocess((value) => (typeof value === "string" ? [value] : value), z.array(z.string()).max(4096))
    .optional()
    .describe(description);
}

export const signalsFilterSchema = z.strictObject({
  site: repeatable("Only these sites."),
  provider: repeatable("Only providers with these names."),
  model: repeatable("Only providers that serve one of these models."),
  ready: z
    .enum(["true", "false"])
    .optional()
    .describe("Only providers with this verdict. Unknown is neither."),
});

export type SignalsFilter = z.infer<typeof signalsFilterSchema>;

/** The site with its matching providers. Asked about providers, a site that has none of them is left out. */
export function filterSite(site: SiteView, { provider, model, ready }: SignalsFilter): SiteView | undefined {
  if (!provider && !model && !ready) return site;
  const providers = site.providers.filter(
    (candidate) =>
      (!provider || provider.includes(candidate.name)) &&
      (!model || candidate.models.some(({ name }) => model.includes(name))) &&
      (!ready || candidate.ready === (ready === "true")),
  );
  return providers.length > 0 ? { ...site, providers } : undefined;
}
