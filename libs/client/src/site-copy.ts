import type { Condition, ProviderView, SiteView, WatchedSite } from "@gridsig/contract";
import { limits, loadWindowMs } from "@gridsig/contract/limits";
import type { ClientClock } from "./clock.ts";

/** Two hubs date one snapshot a little differently, while two snapshots are at least an interval apart. */
const sameSnapshotMs = limits.minIntervalMs / 2;

/** A site as one hub stated it at one moment. Times are on this process's monotonic clock. */
export class SiteCopy {
  readonly name: string;
  readonly #stated: SiteView;
  readonly #statedAt: number;
  readonly #sentAt: number;
  readonly #windowMs: number;
  /** By name and by alias. */
  readonly #byModel = new Map<string, Set<ProviderView>>();

  constructor({ windowSeconds, ...site }: WatchedSite, statedAt: number) {
    this.name = site.name;
    this.#stated = site;
    this.#statedAt = statedAt;
    this.#sentAt = site.ageSeconds === null ? -Infinity : statedAt - site.ageSeconds * 1000;
    this.#windowMs = windowSeconds === undefined ? impliedWindowMs(site) : windowSeconds * 1000;
    for (const provider of site.providers) {
      for (const model of provider.models.flatMap(({ name, alias }) => [name, alias ?? name])) {
        this.#byModel.set(model, (this.#byModel.get(model) ?? new Set<ProviderView>()).add(provider));
      }
    }
  }

  get models(): Iterable<string> {
    return this.#byModel.keys();
  }

  /** Half of a live site's window is more than its interval, so by then a working hub has news of it. */
  get newsDueMs(): number {
    return this.#stated.state === "live" ? this.#windowMs / 2 : Infinity;
  }

  isNewerThan(other: SiteCopy): boolean {
    return this.#sentAt > other.#sentAt + sameSnapshotMs;
  }

  /** What a hub that had heard nothing more would say now; given a model, of its providers alone. */
  view(clock: ClientClock, model?: string): SiteView {
    const site = this.#stated;
    if (site.ageSeconds === null) return site;
    const now = clock.now();
    const overdueMs = now - this.#sentAt - this.#windowMs;
    const lapsed = site.state === "live" && overdueMs > 0;
    const silence = lapsed ? silentCondition(this.#windowMs, clock.wall() - overdueMs) : undefined;
    const providers = model === undefined ? site.providers : [...(this.#byModel.get(model) ?? [])];
    return {
      ...site,
      state: lapsed ? "silent" : site.state,
      ageSeconds: seconds(now - this.#sentAt),
      providers: providers.map((provider) => aged(provider, now - this.#statedAt, silence)),
    };
  }
}

/** Any fresh reading shows the window. Without one, the shortest that a site can have is the safe guess. */
function impliedWindowMs({ providers }: SiteView): number {
  const fresh = providers.find(({ validForSeconds }) => validForSeconds > 0);
  return fresh ? (fresh.ageSeconds + fresh.validForSeconds) * 1000 : loadWindowMs(limits.minIntervalMs);
}

function aged(provider: ProviderView, elapsedMs: number, silence: Condition | undefined): ProviderView {
  const ageSeconds = seconds(provider.ageSeconds * 1000 + elapsedMs);
  const validForSeconds = seconds(provider.validForSeconds * 1000 - elapsedMs);
  if (!silence && validForSeconds > 0) return { ...provider, ageSeconds, validForSeconds };

  const models = provider.models.map((model) => ({ ...model, signals: {} }));
  const expired = { ...provider, ageSeconds, validForSeconds: 0, models, signals: {} };
  if (silence) return { ...expired, ready: null, condition: silence };
  // While its site is live, a provider's verdict outlasts its load.
  const { grid_provider_ready } = provider.signals;
  return grid_provider_ready === undefined ? expired : { ...expired, signals: { grid_provider_ready } };
}

function silentCondition(windowMs: number, sinceEpochMs: number): Condition {
  return {
    type: "Ready",
    status: "Unknown",
    reason: "SiteSilent",
    message: `no news of the site has reached this client within its window of ${seconds(windowMs)} s`,
    lastTransitionTime: new Date(sinceEpochMs).toISOString().replace(/\.\d+Z$/, "Z"),
  };
}

function seconds(ms: number): number {
  return Math.round(ms) / 1000;
}
