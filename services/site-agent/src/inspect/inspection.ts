import {
  type Engine,
  type Model,
  type ProviderSignals,
  type ReadinessReason,
  type Status,
  statusOf,
} from "@gridsig/contract";
import type { Explanation, ProviderState } from "../derive/index.ts";

/** What `gridsig inspect --json` prints. */
export interface Inspection extends Explanation {
  readonly engine: Engine | null;
  readonly ready: boolean | null;
  readonly condition: { readonly status: Status; readonly reason: ReadinessReason; readonly message: string };
  readonly signals: ProviderSignals;
  readonly models: readonly Model[];
  readonly gpus: readonly never[];
  /** In the last scrape. */
  readonly skippedLines: number;
}

export function inspectionOf(state: ProviderState, skippedLines: number): Inspection {
  const { engine, reason, message, signals, models } = state.report();
  const status = statusOf(signals.grid_provider_ready);
  return {
    engine: engine ?? null,
    ready: status === "Unknown" ? null : status === "True",
    condition: { status, reason, message },
    signals,
    models,
    gpus: [],
    ...state.explain(),
    skippedLines,
  };
}

export interface Inspected {
  readonly inspection: Inspection;
  /** A message for each URL that never answered. */
  readonly unread: readonly string[];
}
