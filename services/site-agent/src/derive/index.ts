export type { Explanation, MissingSignal } from "./explain.ts";
export type { ScrapeFailure, ScrapeOutcome } from "./outcome.ts";
export { type ProviderOptions, ProviderState } from "./provider-state.ts";
export type { ProviderReport } from "./report.ts";
