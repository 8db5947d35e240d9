import { EventEmitter } from "node:events";
import { type AdmittedProvider, byName, loadWindowMs, overdueAfterMs } from "@gridsig/contract";
import { type Dated, stateOf } from "@gridsig/routing";
import type { Clock } from "@gridsig/runtime";
import { none, type SiteChange, unchanged } from "./change.ts";
import { type Holding, hold, holdValues, type SiteValues } from "./holding.ts";
import { type FleetPolicy, noPolicy } from "./policy.ts";

export interface HeldSnapshot extends Dated, Holding {
  readonly intervalMs: number;
  /** Since the snapshot before it. */
  readonly gapMs: number;
}

type Times = Record<Exclude<keyof HeldSnapshot, keyof Holding>, number>;

/** The next snapshot overwrites it, so a read that yields must look it up again, or copy. */
export interface HeldSite {
  readonly name: string;
  readonly snapshot?: HeldSnapshot;
}

export interface SiteUpdate {
  readonly intervalMs: number;
  readonly providers: readonly AdmittedProvider[];
  /** The providers' numbers. With these, each provider needs no signals but its readiness and ready endpoints. */
  readonly values?: SiteValues | undefined;
}

/** May change a snapshot's numbers once they are held, before any reader is told. */
export interface Adjuster {
  adjust(holding: Holding): void;
}

/** Whoever hears the sites for the fleet. */
export interface Listener {
  /** Whether a site's silence is the site's own, and not the listener's deafness. */
  readonly mayBlame: boolean;
}

const wallStepMs = 50;

/**
 * The newest admitted snapshot of each site. Nothing is deleted on a timer: every reader works out what
 * has expired, so a late timer cannot serve a stale number. `change` therefore tells of all but expiry.
 */
export class Fleet extends EventEmitter<{ change: [SiteChange]; policy: []; touch: [site: string] }> {
  readonly clock: Clock;
  readonly #sites = new Map<string, HeldSite>();
  readonly #listener: Listener;
  #policy = noPolicy;
  #wallOffset = Number.NEGATIVE_INFINITY;

  /** Without a `listener`, no site is ever called overdue. */
  constructor(clock: Clock, listener: Listener = { mayBlame: false }) {
    super();
    this.#listener = listener;
    this.clock = clock;
  }

  get policy(): FleetPolicy {
    return this.#policy;
  }

  set policy(policy: FleetPolicy) {
    this.#policy = policy;
    this.emit("policy");
  }

  get siteCount(): number {
    return this.#sites.size;
  }

  /** Makes a site known before its first snapshot. */
  expect(name: string): void {
    if (this.#sites.has(name)) return;
    this.#sites.set(name, { name });
    this.emit("change", unchanged(name));
  }

  /** Replaces all that is held for a site with a snapshot that spent `delayMs` on its way. */
  apply(site: string, update: SiteUpdate, delayMs = 0, adjuster?: Adjuster): SiteChange {
    const last = this.#sites.get(site)?.snapshot;
    const { change, ...holding } = hold(update.providers, update.values, last);
    this.#date(site, holding, update.intervalMs, delayMs);
    adjuster?.adjust(holding);
    return this.#tell({ site, ...change });
  }

  /** The same for a snapshot that differs from the site's last only in its numbers, readiness apart. */
  refresh(site: string, values: SiteValues, delayMs = 0, adjuster?: Adjuster): SiteChange {
    const last = this.#sites.get(site)?.snapshot;
    if (!last) throw new Error(`${site} has no snapshot to refresh`);
    const health = holdValues(values, last);
    this.#date(site, last, last.intervalMs, delayMs);
    adjuster?.adjust(last);
    return this.#tell({ site, added: none, removed: none, verdicts: none, health, models: none });
  }

  /** Tells readers that the policy now says something else of one site. */
  touch(site: string): void {
    if (!this.#sites.has(site)) return;
    this.emit("touch", site);
    this.emit("change", unchanged(site));
  }

  remove(site: string): void {
    const removed = this.site(site)?.snapshot?.providers.map(({ name }) => name) ?? [];
    if (this.#sites.delete(site)) this.emit("change", { ...unchanged(site), removed });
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

  /** How much a read of all sites, or of those named, has to look at: the sites and their providers. */
  size(names?: readonly string[]): number {
    let size = 0;
    for (const name of names ?? this.#sites.keys())
      size += 1 + (this.site(name)?.snapshot?.providers.length ?? 0);
    return size;
  }

  /** The same as `sites`, for a read that yields. Each site is looked up as its turn comes, so the end is as fresh as the start. */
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
    const heardUntil = this.#listener.mayBlame ? now : Number.NEGATIVE_INFINITY;
    return { now, heardUntil, policy: this.#policy, epochMsOf: (time) => Math.floor(time + wallOffset) };
  }

  #date(site: string, { providers, columns, revision }: Holding, intervalMs: number, delayMs: number): void {
    const sentAt = this.clock.now() - delayMs;
    const last = this.#sites.get(site)?.snapshot;
    const returned = stateOf(last, sentAt) !== "live";
    if (returned) columns.forgetTimes();
    columns.date(sentAt);
    const gapMs = last && !returned ? sentAt - last.sentAt : 0;
    // One long gap is a fault. Two in a row are the site's pace.
    const overdueMs = overdueAfterMs(intervalMs, Math.min(gapMs, last?.gapMs ?? 0));
    const windowMs = loadWindowMs(intervalMs);
    const snapshot = { sentAt, intervalMs, windowMs, overdueMs, gapMs, providers, columns, revision };
    // A new object would last a second, which is long enough to reach the old heap and cost a full collection.
    if (last?.revision === revision) overwriteTimes(last, snapshot);
    else this.#sites.set(site, { name: site, snapshot });
  }

  #tell(change: SiteChange): SiteChange {
    this.emit("change", change);
    return change;
  }
}

function overwriteTimes(held: Times, { sentAt, intervalMs, windowMs, overdueMs, gapMs }: Times): void {
  held.sentAt = sentAt;
  held.intervalMs = intervalMs;
  held.windowMs = windowMs;
  held.overdueMs = overdueMs;
  held.gapMs = gapMs;
}

export interface Moment {
  readonly now: number;
  /** All that was sent before then has been heard. */
  readonly heardUntil: number;
  readonly policy: FleetPolicy;
  /** A monotonic time on the wall clock as that now stands. */
  epochMsOf(time: number): number;
}
