/** A site may take a fifth of the hub's time, after a burst of half a second. A full, fast one takes far less. */
const share = 0.2;
const burstMs = 500;
/** Anything longer was a pause of the whole process, and not this message's doing. */
const maxChargeMs = 100;
/** What carrying a message costs the broker and the client, which the hub cannot time. */
const carryingMs = (bytes: number): number => 0.5 + bytes / 200_000;

/** Tells when one site costs so much that the others would go stale. */
export class FloodGuard {
  #spentMs = 0;
  #spentAt = 0;

  /** Charges one message, and says whether the site is flooding. A backlog of snapshots is within the rate. */
  charge(message: { handlingMs: number; bytes: number; overRate: boolean }, now: number): boolean {
    const costMs =
      Math.min(message.handlingMs, maxChargeMs) + (message.overRate ? carryingMs(message.bytes) : 0);
    this.#spentMs = Math.max(0, this.#spentMs - (now - this.#spentAt) * share) + costMs;
    this.#spentAt = now;
    return this.#spentMs > burstMs;
  }
}
