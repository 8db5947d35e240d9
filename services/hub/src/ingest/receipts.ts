import {
  limits,
  loadWindowMs,
  type Probe,
  type Receipt,
  type Refusal,
  receiptEveryMs,
} from "@gridsig/contract";
import { keepAsNewest } from "./drop-oldest.ts";
import type { Summary } from "./reading/reading.ts";

export type ReceiptBody = Omit<Receipt, "hubId" | "encoding">;

/** Overwritten for as long as its gist holds. */
interface CurrentReceipt {
  readonly body: ReceiptBody;
  /** What must differ for a receipt to be news. Examples may quote a new value in every snapshot. */
  readonly gist: string;
  until: number;
  sentAt: number;
}

/** Messages refused whole may come at any rate, and must not be answered at that rate. */
const unattributedGapMs = 1000;

/** Tells one site's agents what the hub made of their snapshots: when that changes, and every 10 s. */
export class Receipts {
  /** In the order last heard. */
  readonly #byAgent = new Map<string, CurrentReceipt>();
  readonly #unattributed = new Map<string, Refusal>();
  readonly #send: (receipt: ReceiptBody) => void;
  #unattributedSent = { gist: "", at: Number.NEGATIVE_INFINITY };

  constructor(send: (receipt: ReceiptBody) => void) {
    this.#send = send;
  }

  admitted({ agentId, seq, kept, refused, intervalMs }: Summary, followed: boolean, now: number): void {
    const gist = `${followed} ${kept} ${refused.map(({ reason, count }) => reason + count)}`;
    const earlier = this.#byAgent.get(agentId);
    const current: CurrentReceipt =
      earlier?.gist === gist
        ? earlier
        : {
            body: { agentId, seq, followed, kept, refused: [] },
            gist,
            until: now,
            sentAt: Number.NEGATIVE_INFINITY,
          };
    current.body.seq = seq;
    if (refused.length > 0) current.body.refused = [...refused];
    current.until = now + loadWindowMs(intervalMs);
    keepAsNewest(this.#byAgent, agentId, current, limits.agentsPerSite);
    this.#sendIfDue(current, now);
  }

  /** Sent once and not kept, so that it displaces no agent's. */
  probed({ agentId, seq }: Probe): void {
    this.#send({ agentId, seq, followed: false, kept: 0, refused: [] });
  }

  refusedWhole(refusal: Refusal, now: number): void {
    const count = (this.#unattributed.get(refusal.reason)?.count ?? 0) + refusal.count;
    this.#unattributed.set(refusal.reason, { ...refusal, count });
    this.#sendUnattributedIfDue(now);
  }

  /** A receipt is proof of arrival, so it is repeated only while the snapshot behind it is in its window. */
  sweep(now: number): void {
    for (const [agentId, current] of this.#byAgent) {
      if (now > current.until) this.#byAgent.delete(agentId);
      else this.#sendIfDue(current, now);
    }
    if (this.#unattributed.size > 0) this.#sendUnattributedIfDue(now);
  }

  #sendIfDue(current: CurrentReceipt, now: number): void {
    if (now - current.sentAt < receiptEveryMs) return;
    current.sentAt = now;
    this.#send({ ...current.body });
  }

  #sendUnattributedIfDue(now: number): void {
    const gist = [...this.#unattributed.keys()].sort().join();
    const last = this.#unattributedSent;
    if (now - last.at < (gist === last.gist ? receiptEveryMs : unattributedGapMs)) return;
    this.#unattributedSent = { gist, at: now };
    this.#send({
      agentId: null,
      seq: null,
      followed: false,
      kept: 0,
      refused: [...this.#unattributed.values()],
    });
    this.#unattributed.clear();
  }
}
