import { type AdmittedSnapshot, loadWindowMs } from "@gridsig/contract";
import type { Clock } from "@gridsig/runtime";
import { Backlog } from "./backlog.ts";
import { type Standing, type Step, unheard } from "./record.ts";
import { type Finding, nextStep, type Observation, type ProviderStatus } from "./transitions.ts";

/** An observation, and what it changed of the site as this hub alone knows it. */
export interface Sighting extends Observation {
  readonly before: Standing;
  readonly steps: readonly Step[];
}

export interface HistoryOptions {
  readonly clock: Clock;
  /** False just after connecting, when the first agent to be heard may not be the one to follow. */
  readonly settled: () => boolean;
  readonly report: (sighting: Sighting) => void;
}

/** A burst covers every provider of a full site failing and recovering twice. */
const budget = { burst: 256, perMs: 1 / 1000 };
const agentsRemembered = 4;

/** Notices one site's changes, and paces them so that a flapping site costs the others nothing. */
export class SiteHistory {
  readonly #site: string;
  readonly #options: HistoryOptions;
  readonly #backlog = new Backlog<Observation>();
  #standing = unheard;
  #agents: Standing["agents"] = [];
  #newest: Pick<AdmittedSnapshot, "agentId" | "seq"> | undefined;
  /** What was last observed of a site that is live. */
  #observed: { readonly agentId: string; readonly providers: readonly ProviderStatus[] } | undefined;
  #unsettled: AdmittedSnapshot | undefined;
  #tokens = budget.burst;
  #filledAt: number;

  constructor(site: string, options: HistoryOptions) {
    this.#site = site;
    this.#options = options;
    this.#filledAt = options.clock.now();
  }

  get everLive(): boolean {
    return this.#newest !== undefined;
  }

  /** Runs for every snapshot: with nothing changed, it is two comparisons a provider. */
  applied(snapshot: AdmittedSnapshot): void {
    if (snapshot.agentId !== this.#newest?.agentId) this.#agents = this.#agentsNow();
    this.#newest = { agentId: snapshot.agentId, seq: snapshot.seq };
    this.#unsettled = this.#options.settled() ? undefined : snapshot;
    if (!this.#unsettled && !this.#isAsObserved(snapshot)) this.#observeLive(snapshot);
  }

  silent(): void {
    this.#observed = undefined;
    this.observe({ type: "silent" });
  }

  /** Another hub has called the site silent. If this one still hears it, its next snapshot is news. */
  doubt(): void {
    this.#observed = undefined;
  }

  observe(finding: Finding): void {
    const time = new Date(this.#options.clock.wall()).toISOString();
    this.#backlog.push({ site: this.#site, time, agents: this.#agentsNow(), finding });
    this.#release();
  }

  tick(): void {
    if (this.#unsettled) this.applied(this.#unsettled);
    if (this.#backlog.first) this.#release();
  }

  #isAsObserved({ agentId, providers }: AdmittedSnapshot): boolean {
    const last = this.#observed;
    if (last?.agentId !== agentId || last.providers.length !== providers.length) return false;
    return providers.every(({ name, reason }, index) => {
      const before = last.providers[index];
      return before?.name === name && before.reason === reason;
    });
  }

  #observeLive(snapshot: AdmittedSnapshot): void {
    const providers = snapshot.providers.map(({ name, reason, message }) => ({ name, reason, message }));
    this.#observed = { agentId: snapshot.agentId, providers };
    this.observe({ type: "live", windowMs: loadWindowMs(snapshot.intervalMs), providers });
  }

  #agentsNow(): Standing["agents"] {
    if (!this.#newest) return [];
    const { agentId, seq } = this.#newest;
    const earlier = this.#agents.filter((agent) => agent.agentId !== agentId);
    return [{ agentId, seq }, ...earlier].slice(0, agentsRemembered);
  }

  #release(): void {
    const now = this.#options.clock.now();
    this.#tokens = Math.min(budget.burst, this.#tokens + (now - this.#filledAt) * budget.perMs);
    this.#filledAt = now;
    for (let next = this.#backlog.first; next && this.#tokens >= 1; next = this.#backlog.first) {
      this.#backlog.remove(next);
      const before = this.#standing;
      const steps: Step[] = [];
      for (let step = nextStep(before, next); step; step = nextStep(step.standing, next)) {
        steps.push(step);
        this.#standing = step.standing;
        if (next.finding.type === "dropped") break;
      }
      // Telling of a loss is free, or a site over its budget would tell of nothing else.
      if (next.finding.type !== "dropped") this.#tokens -= Math.max(1, steps.length);
      this.#options.report({ ...next, before, steps });
    }
  }
}
