import { keysOf, type ProviderSignalName } from "@gridsig/contract";
import type { Dialect } from "../dialects/dialect.ts";
import { nameIn } from "../dialects/series.ts";
import type { Endpoint } from "./endpoint.ts";
import { minRequests, minTokens } from "./latency.ts";
import type { ProviderReport } from "./report.ts";
import { windowMs } from "./window.ts";

export interface MissingSignal {
  readonly signal: ProviderSignalName;
  readonly why: string;
}

export interface Explanation {
  /** The engine's series behind each published signal. */
  readonly sources: Partial<Record<ProviderSignalName, string[]>>;
  readonly missing: MissingSignal[];
}

/** The signals that an engine's metrics can give, by what they are made from. */
const origins = {
  grid_provider_ready: "verdict",
  grid_provider_ready_endpoints: "gauges",
  grid_provider_running_requests: "gauges",
  grid_provider_waiting_requests: "gauges",
  grid_provider_in_flight_requests: "gauges",
  grid_provider_capacity_requests: "capacity",
  grid_provider_saturation_ratio: "capacity",
  grid_provider_kv_cache_occupancy_ratio: "gauges",
  grid_provider_preemptions_total: "gauges",
  grid_provider_ttft_p50_seconds: "window",
  grid_provider_ttft_p90_seconds: "window",
  grid_provider_tpot_seconds: "window",
  grid_provider_prefill_seconds_per_token: "window",
  grid_provider_error_ratio: "window",
} as const satisfies Partial<Record<ProviderSignalName, string>>;

export function explain(
  { signals, message }: ProviderReport,
  dialect: Dialect | undefined,
  standing: readonly Endpoint[],
): Explanation {
  const present = new Set(standing.flatMap((endpoint) => endpoint.names));
  const found = (signal: ProviderSignalName): string[] =>
    (dialect?.sources[signal] ?? []).flatMap((series) => nameIn(present, series) ?? []);
  const empty = signals.grid_provider_ready_endpoints === 0;

  const advised = (signal: ProviderSignalName, why: string): string => {
    const advice = dialect?.advice?.[signal];
    return advice ? `${why}; ${advice}` : why;
  };

  const whyMissing = (signal: keyof typeof origins): string => {
    const origin = origins[signal];
    if (origin === "verdict") return "there is no verdict yet";
    if (!dialect || standing.length === 0 || standing.some((endpoint) => endpoint.overflowed)) return message;
    if (origin === "capacity") {
      if (signals.grid_provider_capacity_requests !== undefined) return "the requests in flight are unknown";
      return empty ? "no endpoint is ready" : advised(signal, "set maxRunning");
    }
    const [first] = dialect.sources[signal] ?? [];
    if (!first) return advised(signal, `the engine ${dialect.engine} does not report it`);
    if (!nameIn(present, first)) return advised(signal, `the scrape has no ${first.names[0]}`);
    if (origin === "gauges") {
      return empty
        ? "no endpoint is ready"
        : `${found(signal).join(", ")}: a value is absent or out of range`;
    }
    if (standing.some((endpoint) => endpoint.reading?.picker?.shared)) {
      return "the EPP has several pools, and its request series name none";
    }
    const needed = dialect.engine === "llamacpp" ? `${minTokens} tokens` : `${minRequests} requests`;
    return `it needs ${needed} in the last ${windowMs / 1000} s, in ${found(signal).join(" and ")}`;
  };

  const explanation: Explanation = { sources: {}, missing: [] };
  for (const signal of keysOf(origins)) {
    if (signals[signal] === undefined) explanation.missing.push({ signal, why: whyMissing(signal) });
    else if (found(signal).length > 0) explanation.sources[signal] = found(signal);
  }
  return explanation;
}
