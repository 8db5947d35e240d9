import { baseUrlRule, isBaseUrl, isModelName, limits } from "@gridsig/contract";
import { field, parseUrl, tlsSchema } from "@gridsig/runtime";
import type { z } from "zod";

export const engineChoices = ["auto", "epp", "vllm"] as const;
export type EngineChoice = (typeof engineChoices)[number];

export const metricsUrl = field.scalar(
  "URL",
  "an http or https URL, or HOST:PORT, such as localhost:8000",
  (text, refuse) => {
    const url = parseUrl(text, "http");
    if (!url || !/^https?:$/.test(url.protocol) || url.port === "0") return undefined;
    if (url.username || url.password) return refuse("it must hold no credentials; put a token in tokenFile");
    // People paste the address that their clients call; the metrics lie beside its /v1.
    const path = url.pathname.replace(/\/$/, "");
    url.pathname = path === "" ? "/metrics" : path.replace(/\/v1$/, "/metrics");
    url.hash = "";
    return url.href;
  },
);

// No scheme is assumed here: a wrong guess would send other sites' prompts in the clear.
const baseUrl = field.scalar("URL", `${baseUrlRule}, such as https://chat.example/v1`, (url) =>
  isBaseUrl(url) ? url.replace(/\/$/, "") : undefined,
);

const modelName = field.scalar(
  "text",
  `a model's name of 1 to ${limits.modelNameBytes} bytes with no control character`,
  (name) => (isModelName(name) ? name : undefined),
);

export const providerSchema = field
  .section({
    name: field.dnsLabel.describe("The provider's name, unique in its site."),
    metrics: field
      .list(metricsUrl, "URLs", 256)
      .check(field.distinct("that endpoint is already listed, and would be counted twice"))
      .describe(
        "The metrics of an EPP or an engine, or of each replica. No path, or `/v1`, means `/metrics`.",
      ),
    engine: field
      .oneOf(engineChoices)
      .prefault("auto")
      .describe("What serves the metrics. `auto` tells by the series."),
    pool: field.text.optional().describe("The pool to read, where an EPP reports several."),
    maxRunning: field
      .integer(1, 1_000_000)
      .optional()
      .describe("How many requests one endpoint runs at once. Capacity and saturation need it."),
    baseUrl: baseUrl.optional().describe(`What a gateway calls: ${baseUrlRule}.`),
    models: field
      .list(modelName, "models", limits.modelsPerProvider)
      .check(field.distinct("that model is already listed"))
      .optional()
      .describe(`Up to ${limits.modelsPerProvider} models that it serves. Left out, the engine names them.`),
    tokenFile: field.existingFile
      .optional()
      .describe("Holds a bearer token for the scrapes. It is read again when it changes."),
    tls: tlsSchema.optional().describe("For metrics served over https."),
    timeout: field.duration(10, 60_000).prefault("2s").describe("How long one scrape may take."),
    staleAfter: field
      .duration(limits.minIntervalMs, 3_600_000)
      .optional()
      .describe("How long scrapes may fail before the provider is not ready. Left out, 3 intervals and 2 s."),
  })
  .transform(({ timeout, staleAfter, ...rest }) => ({
    ...rest,
    timeoutMs: timeout,
    ...(staleAfter !== undefined && { staleAfterMs: staleAfter }),
  }));

export type ProviderSettings = z.output<typeof providerSchema>;
