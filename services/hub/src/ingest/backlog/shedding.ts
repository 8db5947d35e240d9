import { isPacked, readFrame } from "@gridsig/wire";

/** A message that waits to be admitted. */
export interface InLine {
  readonly site: string;
  readonly payload: Uint8Array;
  readonly since: number;
  readonly next: InLine | undefined;
  /** Worked out only once the line is late. */
  sender: string | undefined;
}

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
export function senderOf({ site, payload }: InLine): string {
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
  /** Of the senders that have a counted message waiting. */
  readonly #senders = new Map<string, { waiting: number; newestAt: number; passedOver: number }>();
  #lastCounted: InLine | undefined;
  #firstHeardAt: number | undefined;

  /** Call once for each message, as it is about to leave the line. */
  passesOver(first: InLine, now: number): boolean {
    this.#firstHeardAt ??= first.since;
    const waitedMs = now - first.since;
    const isLate = waitedMs >= leastPatienceMs && now - this.#firstHeardAt >= meetingMs;
    if (isLate) this.#count(first.sender === undefined ? first : this.#lastCounted?.next);
    if (first.sender === undefined) return false;
    const known = this.#senders.get(first.sender);
    if (!known || --known.waiting === 0) {
      this.#senders.delete(first.sender);
      return false;
    }
    const intervalMs = (known.newestAt - first.since) / known.waiting;
    const passes = waitedMs >= (known.passedOver + 1) * Math.max(leastPatienceMs, intervalMs);
    known.passedOver = passes ? known.passedOver + 1 : 0;
    return passes;
  }

  #count(from: InLine | undefined): void {
    for (let message = from; message; message = message.next) {
      message.sender = senderOf(message);
      const known = this.#senders.get(message.sender) ?? { waiting: 0, newestAt: 0, passedOver: 0 };
      known.waiting++;
      known.newestAt = message.since;
      this.#senders.set(message.sender, known);
      this.#lastCounted = message;
    }
  }
}
