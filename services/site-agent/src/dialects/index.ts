import { type Engine, engines } from "@gridsig/contract";
import type { Exposition } from "@gridsig/exposition";
import { custom, type SignalNames } from "./custom.ts";
import type { Dialect } from "./dialect.ts";
import { dynamo } from "./dynamo.ts";
import { epp } from "./epp.ts";
import { llamacpp } from "./llamacpp.ts";
import { lmdeploy } from "./lmdeploy.ts";
import { nim } from "./nim.ts";
import { openai } from "./openai.ts";
import { nameIn, type Series } from "./series.ts";
import { sglang } from "./sglang.ts";
import { tei } from "./tei.ts";
import { tgi } from "./tgi.ts";
import { triton } from "./triton.ts";
import { trtllm } from "./trtllm.ts";
import { vllm } from "./vllm.ts";
import { vllmRouter } from "./vllm-router.ts";

export type { CounterSteps, Dialect } from "./dialect.ts";

/** In the order in which `auto` tries them. */
export const dialects: readonly Dialect[] = [
  epp,
  vllm,
  vllmRouter,
  sglang,
  tgi,
  llamacpp,
  triton,
  trtllm,
  lmdeploy,
  tei,
  dynamo,
  nim,
];

/** Those that an address can be found to speak. The last has no series, and is told by its list of models. */
export const recognisable: readonly Dialect[] = [...dialects, openai];

/** The dialect of an engine that a hub or a probe names, if this version knows it. */
export function dialectOf(engine: string | undefined): Dialect | undefined {
  const known = engines.find((name) => name === engine);
  return known && dialectsFor(known)[0];
}

export function dialectsFor(engine: Engine | "auto", signalNames: SignalNames = {}): readonly Dialect[] {
  if (engine === "auto") return dialects;
  if (engine === "custom") return [custom(signalNames)];
  return recognisable.filter((dialect) => dialect.engine === engine);
}

export function detect(
  candidates: readonly Dialect[],
  { samples, sampleLines }: Exposition,
): Dialect | undefined {
  const [named] = candidates.length === 1 ? candidates : [];
  if (named?.readyWhenEmpty && sampleLines === 0) return named;
  return (
    candidates.find((dialect) => dialect.claims?.(samples)) ??
    candidates.find((dialect) => dialect.series.some((series) => nameIn(samples, series)))
  );
}

export function seriesReadBy(dialect: Dialect): Series[] {
  return [...dialect.series, ...(dialect.commonSeries ?? [])];
}
