/** For each interval that a snapshot has waited, but at least this long, one more in a row may be passed over. */
const leastPatienceMs = 1000;
/** A hub that has just met its fleet is slow only for a moment, and is not serving yet. */
const meetingMs = 10_000;

/**
 * Picks the snapshots that a hub passes over while it is behind: only those with a newer one of their site behind
 * them, and of every site alike. All sites then stay fresh, and are heard less often.
 */
export class Shedding {
  /** Of the sites that have a message waiting. */
  readonly #sites = new Map<string, { waiting: number; newestAt: number; passedOver: number }>();
  #firstHeardAt: number | undefined;

  waits(site: string, now: number): void {
    this.#firstHeardAt ??= now;
    const known = this.#sites.get(site) ?? { waiting: 0, newestAt: now, passedOver: 0 };
    known.waiting++;
    known.newestAt = now;
    this.#sites.set(site, known);
  }

  /** Call once for each message, as it leaves the line. */
  passesOver(site: string, since: number, now: number): boolean {
    const known = this.#sites.get(site);
    if (!known || --known.waiting === 0) {
      this.#sites.delete(site);
      return false;
    }
    const isMeeting = now - (this.#firstHeardAt ?? now) < meetingMs;
    const intervalMs = (known.newestAt - since) / known.waiting;
    const patienceMs = Math.max(leastPatienceMs, intervalMs);
    const passes = !isMeeting && now - since >= (known.passedOver + 1) * patienceMs;
    known.passedOver = passes ? known.passedOver + 1 : 0;
    return passes;
  }
}
