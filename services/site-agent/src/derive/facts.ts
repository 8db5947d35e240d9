import type { Reading } from "../dialects/dialect.ts";
import type { Endpoint } from "./endpoint.ts";
import type { ProviderOptions } from "./options.ts";

export interface FactsWanted {
  /** `GET /v1/models` */
  readonly models: boolean;
  /** llama.cpp's `GET /props` */
  readonly props: boolean;
}

/** The metrics ports of an EPP and of Triton have no API, and for `openai` the list is the scrape itself. */
const neverAsked = new Set(["epp", "triton", "openai"]);

/** Nothing is asked of an endpoint until its latest scrape has shown an engine. */
export function factsWanted(endpoint: Endpoint | undefined, options: ProviderOptions): FactsWanted {
  const engine = endpoint?.state === "answering" && endpoint.reading ? endpoint.dialect?.engine : undefined;
  if (engine === undefined) return { models: false, props: false };
  return {
    models: !neverAsked.has(engine) && !options.models?.length && !endpoint?.reading?.models?.length,
    props: engine === "llamacpp" && options.maxRunning === undefined,
  };
}

/** An endpoint's reading, with its facts filling the gaps. `models` is set only where the list is known. */
export function informed({ reading, facts }: Endpoint, options: ProviderOptions): Reading | undefined {
  if (!reading) return undefined;
  const discovered = options.models?.length ? undefined : facts.models;
  return {
    ...reading,
    maxRunning: (reading.maxRunning ?? facts.maxRunning) || undefined,
    models: reading.models?.length ? reading.models : discovered,
  };
}
