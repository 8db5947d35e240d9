import type { Engine, Model, ProviderSignals, ReadinessReason } from "@gridsig/contract";

/** A provider's state at one moment, in the fields of a snapshot. */
export interface ProviderReport {
  /** Unknown until an engine is named or detected. */
  readonly engine: Engine | undefined;
  readonly reason: ReadinessReason;
  readonly message: string;
  readonly sinceMs: number;
  readonly ageMs: number;
  readonly signals: ProviderSignals;
  readonly models: Model[];
}
