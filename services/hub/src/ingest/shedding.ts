import { isPacked, readFrame } from "@gridsig/wire";

/** For each interval that a snapshot has waited, but at least this long, one more in a row may be passed over. */
const leastPatienceMs = 1000;
/** A hub that has just met its fleet is slow only for a moment, and is not serving yet. */
const meetingMs = 10_000;

/** An agent names itself right after its site. */
const headBytes = 256;
const agentIdField = /"agentId": ?"([^"]*)"/;

/**
 * Only an agent's own newer snapshot overtakes one: a standby's or a probe says nothing of it. Messages that name no
 * agent at their start count as one sender's.
 */
export function senderOf(site: string, payload: Uint8Array): string {
  if (isPacked(payload)) {
    const frame = readFrame(payload);
    const agentId = typeof frame === "object" && frame.agentId;
    return typeof agentId === "string" && agentId.length <= headBytes ? `${site} ${agentId}` : site;
  }
  const head = Buffer.from(payload.buffer, payload.byteOffset, Math.min(payload.length, headBytes));
  const agentId = agentIdField.exec(head.toString())?.[1];
  return agentId === undefined ? site : `${site} ${agentId}`;
}

/**
 * Picks the snapshots that a hub passes over while it is behind: only those with a newer one of their sender behind
 * them, and of every site alike. All sites then stay fresh, and are heard less often.
 */
export class Shedding {
  /** Of the senders that have a message waiting. */
  readonly #senders = new Map<string, { waiting: number; newestAt: number; passedOver: number }>();
  #firstHeardAt: number | undefined;

  waits(sender: string, now: number): void {
    this.#firstHeardAt ??= now;
    const known = this.#senders.get(sender) ?? { waiting: 0, newestAt: now, passedOver: 0 };
    known.waiting++;
    known.newestAt = now;
    this.#senders.set(sender, known);
  }

  /** Call once for each message, as it leaves the line. */
  passesOver(sender: string, since: number, now: number): boolean {
    const known = this.#senders.get(sender);
    if (!known || --known.waiting === 0) {
      this.#senders.delete(sender);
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
