import type { AdmittedSnapshot, Drain, DrainSource } from "@gridsig/contract";
import type { HeldProvider } from "@gridsig/fleet";
import type { Change } from "./lasting.ts";
import type { DrainMarks, HealthTopic, Standing } from "./record.ts";

/** The snapshot that the fleet has just taken. The next one overwrites its providers. */
export interface AppliedSnapshot extends Pick<AdmittedSnapshot, "agentId" | "seq" | "intervalMs"> {
  readonly providers: readonly HeldProvider[];
}

export interface Verdicts {
  /** Each provider's readiness reason. */
  readonly reasons: Standing["providers"];
  /** Of those that have one. */
  readonly messages: ReadonlyMap<string, string>;
}

export interface HealthNews {
  readonly type: "health";
  readonly topic: HealthTopic;
  /** Of every provider whose value has lasted. For most, `from` equals `to`. */
  readonly changes: readonly Change[];
  /** How many endpoints each provider lists, if several. */
  readonly listed: ReadonlyMap<string, number>;
}

export interface DrainNews {
  readonly type: "drains";
  readonly source: DrainSource;
  /** All of the site's drains from that source. */
  readonly held: readonly Drain[];
  /** What this hub had seen before. */
  readonly was: DrainMarks;
  /** Orders the states of the stored drains alike on every hub: their revision, then how many have run out. */
  readonly asOf?: [number, number] | undefined;
  readonly expired?: readonly Drain[] | undefined;
}

/** What a hub saw of a site. Whether it is news depends on the standing that it is held against. */
export type Observation = {
  readonly site: string;
  readonly time: string;
  /** The agents that this hub had followed by then, as in a standing. */
  readonly agents: Standing["agents"];
} & (
  | ({ readonly type: "live"; readonly windowMs: number } & Verdicts)
  | { readonly type: "silent" }
  /** Nothing has come from the site since this hub began to listen. */
  | { readonly type: "unheard"; readonly forMs: number }
  | { readonly type: "refusing"; readonly reason: string; readonly example: string }
  | { readonly type: "refusingOnly"; readonly reasons: readonly string[] }
  | HealthNews
  | DrainNews
  | { readonly type: "dropped" }
);
