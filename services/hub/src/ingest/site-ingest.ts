import { isDeepStrictEqual } from "node:util";
import { limits, loadWindowMs, type Probe, quote, type Refusal, type RefusedPart } from "@gridsig/contract";
import type { Fleet } from "@gridsig/fleet";
import { stateOf } from "@gridsig/routing";
import type { Logger } from "@gridsig/runtime";
import { readProbe } from "@gridsig/wire";
import type { EventLog } from "../events/event-log.ts";
import type { SiteHistory } from "../events/site-history.ts";
import type { RosterEntry } from "../roster/schema.ts";
import { SiteAgents } from "./agents.ts";
import { CounterCarry } from "./counter-carry.ts";
import type { Arrival } from "./delay-meter.ts";
import { FloodGuard } from "./flood-guard.ts";
import { RateLimit } from "./rate-limit.ts";
import { Reader } from "./reading/reader.ts";
import type { Reading } from "./reading/reading.ts";
import type { SlotPlan } from "./reading/slot-plan.ts";
import { type ReceiptBody, Receipts } from "./receipts.ts";
import { RefusalLedger } from "./refusal-ledger.ts";

/** Agents differ for a moment in any rolling update that adds a provider. */
const disagreementPatienceMs = 30_000;
const leastQuietMs = 10_000;
/** By so much a repeated receipt may be late. */
const longestCalmMs = 1000;

export interface SiteIngestOptions {
  readonly fleet: Fleet;
  readonly log: Logger;
  readonly sendReceipt: (site: string, receipt: ReceiptBody) => void;
  readonly events?: Pick<EventLog, "history" | "forget">;
}

/** Takes in one site's messages, and knows how it sends them. What the site reported is in the fleet. */
export class SiteIngest {
  readonly name: string;
  readonly agents = new SiteAgents();
  readonly refusals: RefusalLedger;
  snapshotsApplied = 0;
  probed = false;
  /** Of the snapshot that the fleet holds. */
  refusedParts: readonly RefusedPart[] = [];
  /** When any message last came from it, refused or not. */
  heardAt: number;

  readonly #fleet: Fleet;
  readonly #log: Logger;
  readonly #rate: RateLimit;
  readonly #flood = new FloodGuard();
  readonly #receipts: Receipts;
  readonly #counters = new CounterCarry();
  readonly #history: SiteHistory | undefined;
  #entry: RosterEntry | undefined;
  #reader: Reader;
  /** Of the snapshot that the fleet holds, if that had one. */
  #heldPlan: SlotPlan | undefined;
  /** Until its refusals have once been watched for long enough to end those that an earlier hub recorded. */
  #metAt: number | undefined;
  /** Whether refusals may yet have to be ended. */
  #refusing = true;
  /** Until then a sweep has nothing to do, as for nearly all of a large fleet. */
  #calmUntil = 0;
  #intervalMs = 0;
  #recordedLive = false;
  #disagreement: { readonly since: number; warned: boolean } | undefined;

  constructor(name: string, metAt: number, { fleet, log, sendReceipt, events }: SiteIngestOptions) {
    this.name = name;
    this.#fleet = fleet;
    this.#log = log;
    this.#history = events?.history(name);
    this.heardAt = this.#metAt = metAt;
    this.#rate = new RateLimit(this.heardAt);
    this.refusals = new RefusalLedger(name, log);
    this.#receipts = new Receipts((receipt) => sendReceipt(name, receipt));
    this.#reader = new Reader(name, undefined);
    fleet.expect(name);
  }

  /** Absent on a hub with no roster. */
  get entry(): RosterEntry | undefined {
    return this.#entry;
  }

  set entry(entry: RosterEntry | undefined) {
    this.#entry = entry;
    // Each enrolment sets every entry anew, and must not have the whole fleet admitted afresh.
    if (!isDeepStrictEqual(entry?.allow, this.#reader.pins))
      this.#reader = new Reader(this.name, entry?.allow);
  }

  /** Returns whether the site is flooding the hub. */
  receive(payload: Uint8Array, arrival: Arrival): boolean {
    const startedAt = this.#fleet.clock.now();
    this.heardAt = arrival.at;
    const outcome = this.#admit(payload, arrival, startedAt);
    if ("reason" in outcome) {
      this.#refuse(outcome, arrival.at);
      this.#receipts.refusedWhole(outcome, arrival.at);
    } else if ("probe" in outcome) {
      this.probed = true;
      this.#receipts.probed(outcome);
    } else {
      this.#take(outcome, arrival);
    }
    const now = this.#fleet.clock.now();
    const overRate = "reason" in outcome && outcome.reason === "rate";
    return this.#flood.charge({ handlingMs: now - startedAt, bytes: payload.length, overRate }, now);
  }

  /** Notices what has ended by not recurring. */
  sweep(now: number): void {
    if (now < this.#calmUntil && !this.#refusing) return;
    this.#receipts.sweep(now);
    this.#settleRefusals(now);
    if (this.#recordedLive && !this.isLive(now)) {
      this.#recordedLive = false;
      this.#log.warn({ site: this.name }, "site is silent");
      this.#history?.silent();
    }
  }

  isLive(now: number): boolean {
    return stateOf(this.#fleet.site(this.name)?.snapshot, now) === "live";
  }

  #admit(payload: Uint8Array, { at, stallMs }: Arrival, now: number): Reading | Probe | Refusal {
    if (!this.#rate.take(at, stallMs)) {
      return { reason: "rate", count: 1, example: `over ${limits.snapshotsPerSecond} snapshots a second` };
    }
    if (!this.#flood.mayRead(now, stallMs)) {
      return { reason: "rate", count: 1, example: "its messages take over a fifth of the hub's time" };
    }
    const read = this.#reader.read(payload);
    if ("reason" in read) return readProbe(payload, this.name) ?? read;
    const { agentId, seq } = read.summary;
    const lastSeq = this.agents.lastSeq(agentId);
    if (lastSeq !== undefined && seq <= lastSeq) {
      return {
        reason: "out_of_order",
        count: 1,
        example: `agent ${quote(agentId)} sent seq ${seq} after ${lastSeq}`,
      };
    }
    return read;
  }

  #take(reading: Reading, arrival: Arrival): void {
    const snapshot = reading.summary;
    const { followed, delayMs, tookOverFrom } = this.agents.hear(snapshot, arrival);
    if (tookOverFrom !== undefined) this.#handOver(tookOverFrom, snapshot.agentId);
    if (followed) this.#apply(reading, delayMs + (this.#fleet.clock.now() - arrival.at));
    for (const refusal of snapshot.refused) this.#refuse(refusal, arrival.at);
    this.#receipts.admitted(snapshot, followed, arrival.at);
    this.#watchDisagreement(arrival.at);
  }

  #refuse(refusal: Refusal, now: number): void {
    const { reason, example } = refusal;
    this.#refusing = true;
    if (this.refusals.record(refusal, now)) this.#history?.refusing(reason, example);
  }

  #settleRefusals(now: number): void {
    const quietMs = Math.max(leastQuietMs, loadWindowMs(this.#intervalMs));
    const firstQuiet = this.#metAt !== undefined && now - this.#metAt > quietMs;
    if (firstQuiet) this.#metAt = undefined;
    if (!this.refusals.settle(now, quietMs) && !firstQuiet) return;
    const reasons = this.refusals.views().flatMap(({ reason, active }) => (active ? [reason] : []));
    this.#refusing = reasons.length > 0 || this.#metAt !== undefined;
    this.#history?.refusingOnly(reasons);
  }

  #handOver(from: string, to: string): void {
    const served = this.#fleet.site(this.name)?.snapshot;
    if (served) this.#counters.handOver(served);
    this.#reader.keepOnly((agentId) => agentId === to || this.agents.isPresent(agentId, this.heardAt));
    this.#log.info({ site: this.name, from, to }, "following another agent");
  }

  #apply(reading: Reading, delayMs: number): void {
    const { summary: snapshot, planned } = reading;
    const { intervalMs, agentId, seq } = snapshot;
    const change =
      planned && planned.plan === this.#heldPlan
        ? this.#fleet.refresh(this.name, planned.values, delayMs, this.#counters)
        : this.#fleet.apply(
            this.name,
            { intervalMs, providers: reading.providers(), values: planned?.values },
            delayMs,
            this.#counters,
          );
    const providers = this.#fleet.site(this.name)?.snapshot?.providers ?? [];
    this.#heldPlan = planned?.plan;
    this.#intervalMs = intervalMs;
    this.#calmUntil = this.#fleet.clock.now() - delayMs + Math.min(intervalMs, longestCalmMs);
    this.snapshotsApplied++;
    this.refusedParts = snapshot.refusedParts;
    if (!this.#recordedLive && this.isLive(this.heardAt)) {
      this.#recordedLive = true;
      this.#log.info({ site: this.name, agentId, providers: providers.length }, "site is live");
    }
    if (this.#recordedLive) this.#history?.applied({ agentId, seq, intervalMs, providers }, change);
  }

  #watchDisagreement(now: number): void {
    if (!this.agents.disagree(now)) {
      this.#disagreement = undefined;
      return;
    }
    this.#disagreement ??= { since: now, warned: false };
    if (this.#disagreement.warned || now - this.#disagreement.since < disagreementPatienceMs) return;
    this.#disagreement.warned = true;
    this.#log.warn(
      { site: this.name, agents: this.agents.views(now).map(({ agentId }) => agentId) },
      "agents of one site list different providers, and only one is followed; give each its own site",
    );
  }
}
