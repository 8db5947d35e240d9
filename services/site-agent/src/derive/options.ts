import type { Engine } from "@gridsig/contract";
import type { SignalNames } from "../dialects/custom.ts";

export interface ProviderOptions {
  readonly engine: Engine | "auto";
  readonly pool?: string | undefined;
  /** For the engine `custom`. */
  readonly signalNames?: SignalNames | undefined;
  readonly maxRunning?: number | undefined;
  readonly models?: readonly string[] | undefined;
  readonly intervalMs: number;
  /** How long nothing may answer before the provider is not ready. The default is the load window. */
  readonly staleAfterMs?: number | undefined;
  /** Counters count from 0, so that one scrape shows an engine's whole life. */
  readonly sinceStart?: boolean | undefined;
}
