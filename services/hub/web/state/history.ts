import type { ProviderSignalName, SiteView } from "@gridsig/contract";

export const historySeconds = 60;

const charted = [
  "grid_provider_saturation_ratio",
  "grid_provider_in_flight_requests",
  "grid_provider_ttft_p90_seconds",
  "grid_provider_kv_cache_occupancy_ratio",
] as const satisfies readonly ProviderSignalName[];
export type Charted = (typeof charted)[number];

/** One value a second, oldest first. `null` is a second in which it was unknown. */
export type Series = (number | null)[];

export const keyOf = (site: string, provider: string): string => `${site}/${provider}`;

/** The last minute of each provider that is listed now, in a ring of fixed size. */
export class History {
  #rings = new Map<string, Float32Array>();
  #second = 0;

  record(sites: readonly SiteView[], second: number): void {
    // The clock was set back.
    if (second < this.#second) this.#rings.clear();
    const firstMissed = Math.max(this.#second + 1, second - historySeconds + 1);
    const rings = new Map<string, Float32Array>();
    for (const site of sites) {
      for (const { name, signals } of site.providers) {
        const key = keyOf(site.name, name);
        const ring = this.#rings.get(key) ?? new Float32Array(historySeconds * charted.length).fill(NaN);
        for (const [column, signal] of charted.entries()) {
          // A page that was asleep saw nothing.
          for (let missed = firstMissed; missed < second; missed++) ring[slot(column, missed)] = NaN;
          // A second that was unknown in part stays a gap, so that a short outage shows.
          if (second === this.#second && Number.isNaN(ring[slot(column, second)])) continue;
          ring[slot(column, second)] = signals[signal] ?? NaN;
        }
        rings.set(key, ring);
      }
    }
    this.#rings = rings;
    this.#second = second;
  }

  series(key: string, signal: Charted): Series {
    const ring = this.#rings.get(key);
    const column = charted.indexOf(signal);
    return Array.from({ length: historySeconds }, (_, index) => {
      const value = ring?.[slot(column, this.#second + 1 + index)] ?? NaN;
      return Number.isNaN(value) ? null : value;
    });
  }
}

const slot = (column: number, second: number): number => column * historySeconds + (second % historySeconds);
