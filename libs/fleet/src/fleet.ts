import { EventEmitter } from "node:events";
import { type AdmittedProvider, byName, loadWindowMs } from "@gridsig/contract";
import type { Clock } from "@gridsig/runtime";
import { type FleetPolicy, noPolicy } from "./policy.ts";

export interface HeldProvider {
  readonly admitted: AdmittedProvider;
  /** When its oldest reading was taken. Like every time held here, on the monotonic clock. */
  readonly readAt: number;
  readonly statusSince: number;
}

export interface HeldSnapshot {
  readonly sentAt: number;
  readonly windowMs: number;
  readonly providers: readonly HeldProvider[];
}

/** Never changed in place, so a long read can hold one while newer snapshots arrive. */
export interface HeldSite {
  readonly name: string;
  readonly snapshot?: HeldSnapshot;
}

export interface SiteUpdate {
  readonly intervalMs: number;
  readonly providers: readonly AdmittedProvider[];
}

/** How far two estimates of one moment may differ, through jitter on the way, and still be that moment. */
const sameReadingMs = 25;
const sameTransitionMs = 1000;
const wallStepMs = 50;

/**
 * The newest admitted snapshot of each site. Nothing is deleted on a timer: every reader works out what
 * has expired, so a late timer cannot serve a stale number. `change` therefore tells of all but expiry.
 */
export class Fleet extends EventEmitter<{ change: [site: string]; policy: [] }> {
  readonly clock: Clock;
  readonly #sites = new Map<string, HeldSite>();
  #policy = noPolicy;
  #wallOffset = Number.NEGATIVE_INFINITY;

  constructor(clock: Clock) {
    super();
    this.clock = clock;
  }

  get policy(): FleetPolicy {
    return this.#policy;
  }

  set policy(policy: FleetPolicy) {
    this.#policy = policy;
    this.emit("policy");
  }

  /** Makes a site known before its first snapshot. */
  expect(name: string): void {
    if (this.#sites.has(name)) return;
    this.#sites.set(name, { name });
    this.emit("change", name);
  }

  /** Replaces all that is held for a site with a snapshot that spent `delayMs` on its way. */
  apply(name: string, update: SiteUpdate, delayMs = 0): void {
    const sentAt = this.clock.now() - delayMs;
    const last = this.#sites.get(name)?.snapshot;
    const stillLive = last !== undefined && sentAt - last.sentAt <= last.windowMs;
    const before = new Map(stillLive ? last.providers.map((held) => [held.admitted.name, held]) : []);
    const providers = update.providers.map((admitted) => hold(admitted, sentAt, before.get(admitted.name)));
    this.#sites.set(name, {
      name,
      snapshot: { sentAt, windowMs: loadWindowMs(update.intervalMs), providers },
    });
    this.emit("change", name);
  }

  remove(name: string): void {
    if (this.#sites.delete(name)) this.emit("change", name);
  }

  site(name: string): HeldSite | undefined {
    return this.#sites.get(name);
  }

  /** All sites, or those of `names` that are known, sorted by name. */
  sites(names?: readonly string[]): HeldSite[] {
    const sites = names
      ? [...new Set(names)].flatMap((name) => this.site(name) ?? [])
      : [...this.#sites.values()];
    return sites.sort(byName);
  }

  /** The present, for one read. */
  moment(): Moment {
    const now = this.clock.now();
    const offset = this.clock.wall() - now;
    // The two clocks are read a hair apart. Holding the offset gives a reading the same stamp at each read.
    if (Math.abs(offset - this.#wallOffset) > wallStepMs) this.#wallOffset = offset;
    const wallOffset = this.#wallOffset;
    return { now, policy: this.#policy, epochMsOf: (time) => Math.floor(time + wallOffset) };
  }
}

export interface Moment {
  readonly now: number;
  readonly policy: FleetPolicy;
  /** A monotonic time on the wall clock as that now stands. */
  epochMsOf(time: number): number;
}

function hold(admitted: AdmittedProvider, sentAt: number, before: HeldProvider | undefined): HeldProvider {
  const readAt = sentAt - admitted.ageMs;
  const claimedSince = sentAt - (admitted.sinceMs ?? 0);
  if (!before) return { admitted, readAt, statusSince: claimedSince };
  const sameReading =
    admitted.ageMs > before.admitted.ageMs && Math.abs(readAt - before.readAt) < sameReadingMs;
  const sameStatus =
    admitted.signals.grid_provider_ready === before.admitted.signals.grid_provider_ready &&
    (admitted.sinceMs === undefined || Math.abs(claimedSince - before.statusSince) < sameTransitionMs);
  return {
    admitted,
    readAt: sameReading ? before.readAt : readAt,
    statusSince: sameStatus ? before.statusSince : claimedSince,
  };
}
