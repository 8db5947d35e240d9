import { randomUUID } from "node:crypto";
import { clip, isModelName, limits } from "@gridsig/contract";
import { chat } from "@gridsig/simulator";
import { z } from "zod";
import type { Answer, RequestKind, Steps } from "./figures.ts";
import { Miss } from "./miss.ts";
import { getJson, getText, type Server, statusText } from "./server.ts";

const modelsSchema = z.object({ data: z.array(z.object({ id: z.string().refine(isModelName) })) });
const maxTokens = 16;

export async function listModels(api: Server, timeoutMs: number): Promise<string[]> {
  const { data } = await getJson("engine", api, "/models", modelsSchema, timeoutMs);
  const models = [...new Set(data.map(({ id }) => id))];
  if (models.length > 0 && models.length <= limits.modelsPerProvider) return models;
  throw new Miss("engine", `it lists ${models.length} models; name those to try with --model`);
}

export interface Question {
  readonly model: string;
  readonly kind: RequestKind;
  readonly engine: string | undefined;
  readonly timeoutMs: number;
}

export async function ask(api: Server, { model, kind, engine, timeoutMs }: Question): Promise<Answer> {
  const llama = engine === "llamacpp";
  const result = await chat({
    baseUrl: api.url,
    apiKey: api.token,
    model,
    // Unique, so that no gateway answers from its cache.
    prompt: `${randomUUID()} Count from one to ten.`,
    maxTokens,
    stream: kind === "streamed",
    // llama.cpp counts no cache hit, and even a unique prompt shares its chat template with the last.
    extraBody: llama ? { cache_prompt: false } : {},
    signal: AbortSignal.timeout(timeoutMs),
  });
  if (result.error !== undefined) {
    const why = result.status && result.status !== 200 ? statusText(result.status) : result.error;
    const safe = api.token ? why.replaceAll(api.token, "***") : why;
    throw new Miss("engine", `the ${kind} request to ${api.url} failed: ${clip(safe, 200)}`);
  }
  const { promptTokens, completionTokens } = result;
  return { promptTokens, completionTokens };
}

/** llama.cpp prints six digits, so past a million its counters move in steps. Only their size tells which. */
export async function llamaSteps(api: Server, timeoutMs: number): Promise<Steps> {
  const root = { ...api, url: api.url.replace(/\/v1$/, "") };
  // Behind a gateway there may be no such page; the counters are then held to be exact.
  const text = await getText(root, "/metrics", timeoutMs).catch(() => "");
  const stepOf = (name: string): number => {
    const value = Number(new RegExp(`^llamacpp[:_]${name} (\\S+)`, "m").exec(text)?.[1]);
    return Number.isFinite(value) && value >= 1e6 ? 10 ** (Math.floor(Math.log10(value)) - 5) : 1;
  };
  return { prompt: stepOf("prompt_tokens_total"), completion: stepOf("tokens_predicted_total") };
}
