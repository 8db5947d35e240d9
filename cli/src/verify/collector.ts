import { keysOf, type ModelSignals, modelSignalNames } from "@gridsig/contract";
import { escapeLabelValue } from "@gridsig/exposition";
import { z } from "zod";
import type { Counters } from "./figures.ts";
import type { Plan } from "./plan.ts";
import { getJson, type Server } from "./server.ts";

const matrixSchema = z.object({
  data: z.object({
    result: z.array(
      z.object({
        metric: z.record(z.string(), z.string()),
        values: z.array(z.tuple([z.number(), z.string().nullable()])),
      }),
    ),
  }),
});

interface Series {
  readonly name: string | undefined;
  readonly replica: string;
  readonly value: number;
}

/** Has an entry for each hub replica that lists the provider, even before the model's first request. */
export async function collected(collector: Server, plan: Plan, model: string): Promise<Counters> {
  const owner = `grid_site="${plan.site}",grid_provider="${plan.provider}"`;
  const counters = `{__name__=~"${modelSignalNames.join("|")}",${owner},model="${escapeLabelValue(model)}"}`;
  const [listing, series] = await Promise.all([
    newest(collector, `grid_provider_reading_timestamp_seconds{${owner}}`, plan.timeoutMs),
    newest(collector, counters, plan.timeoutMs),
  ]);
  const replicas = new Map(listing.map(({ replica }): [string, ModelSignals] => [replica, {}]));
  for (const { name, replica, value } of series) {
    const signals = replicas.get(replica);
    const signal = modelSignalNames.find((known) => known === name);
    if (signals && signal) signals[signal] = value;
  }
  return replicas;
}

/** The replicas whose samples have reached what the hub shows. In the others, older traffic is still to come. */
export function caughtUp(replicas: Counters, atHub: ModelSignals): Counters {
  // VictoriaMetrics keeps about twelve digits of a value.
  const reached = (signals: ModelSignals): boolean =>
    keysOf(atHub).every((name) => (signals[name] ?? 0) >= (atHub[name] ?? 0) * (1 - 1e-11));
  return new Map([...replicas].filter(([, signals]) => reached(signals)));
}

/** A range selector gives raw samples, which VictoriaMetrics does not hold back by its latency offset. */
async function newest(collector: Server, selector: string, timeoutMs: number): Promise<Series[]> {
  const query = new URLSearchParams({ query: `${selector}[5m]`, nocache: "1" });
  const { data } = await getJson("collector", collector, `/api/v1/query?${query}`, matrixSchema, timeoutMs);
  return data.result
    .map(({ metric: { __name__: name, model: _, ...labels }, values }) => ({
      name,
      replica: JSON.stringify(Object.entries(labels).sort()),
      value: Number(values.at(-1)?.[1] ?? Number.NaN),
    }))
    .filter(({ value }) => Number.isFinite(value));
}
