import { limits } from "@gridsig/contract";

const perMs = limits.snapshotsPerSecond / 1000;

/** A token bucket for one site's snapshots. */
export class RateLimit {
  #tokens: number = limits.snapshotBurst;
  #filledAt: number;

  constructor(now: number) {
    this.#filledAt = now;
  }

  /** The bucket grows by what the site was entitled to send during the hub's own stall. */
  take(now: number, stallMs: number): boolean {
    const size = limits.snapshotBurst + stallMs * perMs;
    this.#tokens = Math.min(size, this.#tokens + (now - this.#filledAt) * perMs);
    this.#filledAt = now;
    if (this.#tokens < 1) return false;
    this.#tokens--;
    return true;
  }
}
