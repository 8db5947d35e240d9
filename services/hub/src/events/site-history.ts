import { loadWindowMs } from "@gridsig/contract";
import type { SiteChange } from "@gridsig/fleet";
import type { Clock, Logger } from "@gridsig/runtime";
import { Backlog } from "./backlog.ts";
import { Budget, type Pace } from "./budget.ts";
import { DrainWatch, type HubDrains } from "./drain-watch.ts";
import { HealthWatch } from "./health-watch.ts";
import { nextRecord } from "./next-record.ts";
import type { AppliedSnapshot, Observation } from "./observation.ts";
import { type EventRecord, type Standing, unheard } from "./record.ts";

export interface HistoryOptions {
  readonly clock: Clock;
  readonly log: Logger;
  /** False just after connecting, when the first agent to be heard may not be the one to follow. */
  readonly settled: () => boolean;
  readonly drains?: () => HubDrains;
  /** `records` are what the observation adds to `before`, the standing as this hub alone knows it. */
  readonly report: (observation: Observation, before: Standing, records: readonly EventRecord[]) => void;
}

/** A burst covers every provider of a full site failing and recovering twice. */
const pace: Pace = { burst: 256, everyMs: 1000 };
const agentsRemembered = 4;
const noDrains = (): HubDrains => ({});

/** Notices one site's changes, and paces them so that a flapping site costs the others nothing. */
export class SiteHistory {
  readonly #site: string;
  readonly #options: HistoryOptions;
  readonly #backlog = new Backlog();
  readonly #budget: Budget;
  readonly #health: HealthWatch;
  readonly #drains: DrainWatch;
  #standing = unheard;
  #agents: Standing["agents"] = [];
  #newest: { readonly agentId: string; seq: number } | undefined;
  /** Whether the next snapshot is observed even if nothing has changed, since the log may not agree with it. */
  #inDoubt = true;
  /** The newest snapshot, while a change waits for the hub to settle. */
  #due: AppliedSnapshot | undefined;
  #quiet = false;

  constructor(site: string, options: HistoryOptions) {
    this.#site = site;
    this.#options = options;
    this.#budget = new Budget(pace, options.clock.now());
    this.#health = new HealthWatch(site, options.clock, options.log);
    this.#drains = new DrainWatch(site, options.clock, options.drains ?? noDrains);
  }

  /** Whether a tick would find nothing to do, as for nearly all of a large fleet. */
  get quiet(): boolean {
    return this.#quiet;
  }

  get everLive(): boolean {
    return this.#newest !== undefined;
  }

  applied(snapshot: AppliedSnapshot, change: SiteChange): void {
    const { added, removed, verdicts } = change;
    this.#health.applied(snapshot, change);
    const handedOver = snapshot.agentId !== this.#newest?.agentId;
    if (handedOver) this.#agents = this.#agentsNow();
    if (this.#newest && !handedOver) this.#newest.seq = snapshot.seq;
    else this.#newest = { agentId: snapshot.agentId, seq: snapshot.seq };
    const changed = handedOver || added.length + removed.length + verdicts.length > 0;
    if (changed || this.#inDoubt || change.health.length > 0) this.#quiet = false;
    if (!changed && !this.#inDoubt && !this.#due) return;
    this.#drains.applied(snapshot);
    this.#due = snapshot;
    this.#observeDue();
  }

  silent(): void {
    this.#health.silent();
    this.#inDoubt = true;
    this.#observe({ ...this.#stamp(), type: "silent" });
  }

  /** Another hub has called the site silent. If this one still hears it, its next snapshot is news. */
  doubt(): void {
    this.#inDoubt = true;
  }

  refusing(reason: string, example: string): void {
    this.#observe({ ...this.#stamp(), type: "refusing", reason, example });
  }

  /** Ends the refusals for every other reason. */
  refusingOnly(reasons: readonly string[]): void {
    this.#observe({ ...this.#stamp(), type: "refusingOnly", reasons });
  }

  tick(): void {
    if (this.#quiet) return;
    this.#observeDue();
    if (this.#backlog.first) this.#release();
    this.#health.settle();
    if (!this.#backlog.first && !this.#due) this.#observeHealth();
    this.observeDrains();
    this.#quiet = !this.#due && !this.#backlog.first && this.#health.quiet && this.#drains.quiet;
  }

  /** A hub's drains name no agent: they are not as of any snapshot, so they neither overtake nor are overtaken. */
  observeDrains(): void {
    this.#quiet = false;
    for (const news of this.#drains.takeNews(!this.#backlog.first && !this.#due)) {
      this.#record({ ...this.#stamp(), ...(news.source !== "agent" && { agents: [] }), ...news });
    }
  }

  /** Health has a budget of its own, and waits for all else: its record would overtake what is older. */
  #observeHealth(): void {
    const providers = (): string[] => [...this.#standing.providers.keys()];
    for (const news of this.#health.takeNews(providers)) this.#record({ ...this.#stamp(), ...news });
  }

  #observeDue(): void {
    if (!this.#due || !this.#options.settled()) return;
    const [reasons, messages] = [new Map<string, string>(), new Map<string, string>()];
    for (const { name, reason, message } of this.#due.providers) {
      reasons.set(name, reason);
      if (message) messages.set(name, message);
    }
    const windowMs = loadWindowMs(this.#due.intervalMs);
    const observation: Observation = { ...this.#stamp(), type: "live", windowMs, reasons, messages };
    // Some changes of verdict, such as draining, are told apart, and must not spend the site's budget.
    if (this.#inDoubt || this.#backlog.first || nextRecord(this.#standing, observation))
      this.#observe(observation);
    this.#due = undefined;
    this.#inDoubt = false;
  }

  #observe(observation: Observation): void {
    this.#quiet = false;
    this.#backlog.push(observation);
    this.#release();
  }

  #stamp(): Pick<Observation, "site" | "time" | "agents"> {
    const time = new Date(this.#options.clock.wall()).toISOString();
    return { site: this.#site, time, agents: this.#agentsNow() };
  }

  #agentsNow(): Standing["agents"] {
    if (!this.#newest) return [];
    const { agentId, seq } = this.#newest;
    const earlier = this.#agents.filter((agent) => agent.agentId !== agentId);
    return [{ agentId, seq }, ...earlier].slice(0, agentsRemembered);
  }

  #release(): void {
    const now = this.#options.clock.now();
    for (let next = this.#backlog.first; next && this.#budget.left(now) >= 1; next = this.#backlog.first) {
      this.#backlog.remove(next);
      const records = this.#record(next);
      // Telling of a loss is free, or a site over its budget would tell of nothing else.
      if (next.type !== "dropped") this.#budget.spend(Math.max(1, records.length));
    }
  }

  #record(observation: Observation): EventRecord[] {
    const before = this.#standing;
    const records: EventRecord[] = [];
    for (let next = nextRecord(before, observation); next; next = nextRecord(next.standing, observation)) {
      records.push(next);
      this.#standing = next.standing;
      if (observation.type === "dropped") break;
    }
    this.#options.report(observation, before, records);
    return records;
  }
}
