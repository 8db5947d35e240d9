import type { Fleet } from "@gridsig/fleet";
import type { Drains } from "../drains/drains.ts";
import type { EventLog } from "../events/event-log.ts";
import type { Batch } from "../ingest/backlog/batch.ts";
import type { Doze } from "../ingest/doze.ts";
import type { Ingest } from "../ingest/ingest.ts";
import type { Notifier } from "../notify/notifier.ts";
import type { OtherHubs } from "../pair/other-hubs.ts";
import type { RouteTable } from "../route-table.ts";
import type { Entrance } from "./page-answers.ts";

export interface BrokerState {
  readonly connected: boolean;
  readonly warm: boolean;
  readonly everWarm: boolean;
  readonly mayBlame: boolean;
  readonly stallMs: number;
}

export interface Expiry {
  readonly name: string;
  /** Milliseconds since the epoch. */
  readonly expiresAt: number;
}

export type BrokerFlaw = Readonly<Record<"advisory" | "version", string>>;

/** What the routes read. */
export interface HubContext {
  readonly fleet: Fleet;
  readonly table: RouteTable;
  readonly ingest: Ingest;
  readonly batch: Batch;
  readonly doze?: Doze;
  readonly events: EventLog;
  readonly notifier?: Notifier;
  readonly drains: Drains;
  readonly broker: BrokerState;
  readonly entrance?: Entrance;
  readonly brokerFlaws: () => readonly BrokerFlaw[];
  /** Only for a hub that runs its own secured broker. */
  readonly otherHubs?: OtherHubs | undefined;
  /** Those of the hub's own broker. */
  readonly certificates: () => readonly Expiry[];
}
