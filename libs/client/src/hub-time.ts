/** Two clocks drift apart by far less than this. Without the allowance, drift would add up to lateness. */
const maxDrift = 0.0005;

/** Turns the stamps of one stream into local times, taking the quickest delivery so far as instant. */
export class HubTime {
  readonly #requestedAt: number;
  #firstStamp: number | undefined;
  #offset = Infinity;
  #observedAt: number;

  constructor(requestedAt: number) {
    this.#requestedAt = requestedAt;
    this.#observedAt = requestedAt;
  }

  /**
   * When the hub wrote what has just arrived. The `opening` state has no quicker delivery to be compared
   * with, so it is dated from the request, which it cannot be older than.
   */
  writtenAt(stampText: string | undefined, now: number, opening: boolean): number {
    const stamp = Number.parseFloat(stampText ?? "");
    if (!Number.isFinite(stamp)) return now;
    this.#firstStamp ??= stamp;
    this.#offset = Math.min(this.#offset + (now - this.#observedAt) * maxDrift, now - stamp);
    this.#observedAt = now;
    return stamp + Math.min(this.#offset, opening ? this.#requestedAt - this.#firstStamp : Infinity);
  }
}
