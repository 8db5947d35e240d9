import type { Engine } from "@gridsig/contract";
import type { Dialect } from "./dialect.ts";
import { epp } from "./epp.ts";
import { nameIn, type Samples, type Series } from "./series.ts";
import { vllm } from "./vllm.ts";

/** In the order in which `auto` tries them. */
export const dialects: readonly Dialect[] = [epp, vllm];

export function dialectsFor(engine: Engine | "auto"): readonly Dialect[] {
  return dialects.filter((dialect) => engine === "auto" || dialect.engine === engine);
}

export function detect(candidates: readonly Dialect[], samples: Samples): Dialect | undefined {
  return candidates.find((dialect) => dialect.series.some((series) => nameIn(samples, series)));
}

export function seriesReadBy(dialect: Dialect): Series[] {
  return [...dialect.series, ...(dialect.commonSeries ?? [])];
}
