import { type Clock, systemClock } from "@gridsig/runtime/clock";
import { inspectFiles } from "./files.ts";
import type { Inspected } from "./inspection.ts";
import { type InspectFlags, providerOptions, scraperSettings, urlsAmong } from "./request.ts";

export type { Inspected, Inspection } from "./inspection.ts";
export type { InspectFlags } from "./request.ts";
export { formatInspection } from "./text.ts";

/** What an agent would make of a provider's URLs, or of its saved scrapes. */
export async function inspect(
  sources: readonly string[],
  flags: InspectFlags,
  clock: Clock = systemClock,
): Promise<Inspected> {
  const options = providerOptions(flags);
  const urls = urlsAmong(sources);
  if (!urls) return { inspection: await inspectFiles(sources, options), unread: [] };
  const { inspectUrls } = await import("./urls.ts");
  return inspectUrls(urls, options, scraperSettings(flags), clock);
}
