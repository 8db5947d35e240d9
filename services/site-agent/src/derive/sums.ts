/** The terms of one sum, each beside its time. Plain arrays of numbers leave the collector nothing to follow. */
interface Terms {
  readonly times: number[];
  readonly values: number[];
  newest: number;
}

/** For each key, the sum of what was added less than `spanMs` ago. */
export class Sums<Key> {
  readonly #spanMs: number;
  readonly #terms = new Map<Key, Terms>();

  constructor(spanMs: number) {
    this.#spanMs = spanMs;
  }

  /** Values of the same time share one term. A new term takes the place of one that has left. */
  add(key: Key, value: number, at: number): void {
    const terms = this.#terms.get(key);
    if (!terms) {
      this.#terms.set(key, { times: [at], values: [value], newest: at });
      return;
    }
    const { times, values } = terms;
    const same = times.indexOf(at);
    if (same >= 0) {
      values[same] = (values[same] ?? 0) + value;
      return;
    }
    let free = 0;
    while (free < times.length && at - (times[free] ?? 0) < this.#spanMs) free++;
    times[free] = at;
    values[free] = value;
    terms.newest = Math.max(terms.newest, at);
  }

  /** Lets go of the keys whose terms have all left. */
  forget(now: number): void {
    this.#terms.forEach(({ newest }, key) => {
      if (now - newest >= this.#spanMs) this.#terms.delete(key);
    });
  }

  /** Added up afresh each time: a running sum would keep rounding errors after its terms have left. */
  totals(now: number): Map<Key, number> {
    const spanMs = this.#spanMs;
    const totals = new Map<Key, number>();
    this.#terms.forEach(({ times, values }, key) => {
      let sum: number | undefined;
      for (let index = 0; index < times.length; index++) {
        if (now - (times[index] ?? 0) < spanMs) sum = (sum ?? 0) + (values[index] ?? 0);
      }
      if (sum !== undefined) totals.set(key, sum);
    });
    return totals;
  }
}
