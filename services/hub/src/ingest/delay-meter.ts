/** 1 ms a second: more than two working clocks drift apart. */
const driftPerMs = 0.001;
const steadySnapshots = 3;

export interface Arrival {
  readonly at: number;
  /** For how long the hub itself may have left the message unread. */
  readonly stallMs: number;
}

/**
 * How late one agent's snapshots arrive, with no clock compared across machines. Arrival minus the agent's
 * uptime is constant on a clear path, so its excess over the least seen is time spent queued on the way.
 */
export class DelayMeter {
  #least: number | undefined;
  #measuredAt = 0;
  #run = { offset: Number.NaN, since: 0, snapshots: 0 };

  measure(arrival: Arrival, uptimeMs: number | undefined, intervalMs: number): number {
    const { at, stallMs } = arrival;
    if (uptimeMs === undefined) return stallMs;
    const offset = at - uptimeMs;
    // Neither a pause nor drift explains away a wait that was the hub's own.
    const ceiling = offset - stallMs;
    if (this.#least === undefined) this.#least = ceiling;
    else {
      // Backlog drains faster than it was sent. A steady excess is a machine that was paused, clock and all.
      const wasPaused = this.#holdsSteady(offset, arrival, intervalMs);
      const drifted = this.#least + (at - this.#measuredAt) * driftPerMs;
      if (ceiling > this.#least) this.#least = wasPaused ? ceiling : Math.min(ceiling, drifted);
      else this.#least = Math.min(this.#least, offset);
    }
    this.#measuredAt = at;
    return offset - this.#least;
  }

  #holdsSteady(offset: number, { at, stallMs }: Arrival, intervalMs: number): boolean {
    const jitterMs = Math.max(50, intervalMs / 5);
    // The hub's own wait blurs the offset. A run must then be longer in proportion, or a slow backlog would pass.
    const toleranceMs = jitterMs + stallMs;
    if (Math.abs(offset - this.#run.offset) <= toleranceMs) this.#run.snapshots++;
    else this.#run = { offset, since: at, snapshots: 1 };
    // Three snapshots span two intervals, less the half interval by which the first may have left late.
    const spanMs = 1.5 * intervalMs * (toleranceMs / jitterMs);
    return this.#run.snapshots >= steadySnapshots && at - this.#run.since >= spanMs;
  }
}
