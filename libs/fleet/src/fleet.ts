import { EventEmitter } from "node:events";
import { type AdmittedProvider, byName, loadWindowMs } from "@gridsig/contract";
import type { Clock } from "@gridsig/runtime";
import { HeldProvider } from "./held-provider.ts";
import { type FleetPolicy, noPolicy } from "./policy.ts";

export interface HeldSnapshot {
  readonly sentAt: number;
  readonly windowMs: number;
  readonly providers: readonly HeldProvider[];
}

/** The next snapshot overwrites its providers, so a read that yields must look it up again, or copy. */
export interface HeldSite {
  readonly name: string;
  readonly snapshot?: HeldSnapshot;
}

export interface SiteUpdate {
  readonly intervalMs: number;
  readonly providers: readonly AdmittedProvider[];
}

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
    const providers = holdersFor(update.providers, stillLive ? last.providers : []);
    for (const [index, admitted] of update.providers.entries()) providers[index]?.update(admitted, sentAt);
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

  /** The same for a read that yields. Each site is looked up as its turn comes, so the end is as fresh as the start. */
  *inTurn(names?: readonly string[]): Generator<HeldSite> {
    for (const name of this.sites(names).map((site) => site.name)) {
      const site = this.site(name);
      if (site) yield site;
    }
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

/** One for each admitted provider, in order: the one that held it before, if any. */
function holdersFor(
  admitted: readonly AdmittedProvider[],
  before: readonly HeldProvider[],
): readonly HeldProvider[] {
  if (
    admitted.length === before.length &&
    admitted.every(({ name }, index) => name === before[index]?.name)
  ) {
    return before;
  }
  const byProvider = new Map(before.map((held) => [held.name, held]));
  return admitted.map(({ name }) => byProvider.get(name) ?? new HeldProvider(name));
}
