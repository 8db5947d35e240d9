import type { Engine } from "@gridsig/contract";
import type { Exposition } from "@gridsig/exposition";
import { custom, type SignalNames } from "./custom.ts";
import type { Dialect } from "./dialect.ts";
import { epp } from "./epp.ts";
import { llamacpp } from "./llamacpp.ts";
import { nim } from "./nim.ts";
import { openai } from "./openai.ts";
import { nameIn, type Series } from "./series.ts";
import { sglang } from "./sglang.ts";
import { tgi } from "./tgi.ts";
import { triton } from "./triton.ts";
import { vllm } from "./vllm.ts";

/** In the order in which `auto` tries them. */
export const dialects: readonly Dialect[] = [epp, vllm, sglang, tgi, llamacpp, triton, nim];

export function dialectsFor(engine: Engine | "auto", signalNames: SignalNames = {}): readonly Dialect[] {
  if (engine === "auto") return dialects;
  return [...dialects, openai, custom(signalNames)].filter((dialect) => dialect.engine === engine);
}

export function detect(
  candidates: readonly Dialect[],
  { samples, sampleLines }: Exposition,
): Dialect | undefined {
  const [named] = candidates.length === 1 ? candidates : [];
  if (named?.readyWhenEmpty && sampleLines === 0) return named;
  return candidates.find((dialect) => dialect.series.some((series) => nameIn(samples, series)));
}

export function seriesReadBy(dialect: Dialect): Series[] {
  return [...dialect.series, ...(dialect.commonSeries ?? [])];
}
