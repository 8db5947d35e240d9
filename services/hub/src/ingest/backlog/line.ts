import type { InLine } from "./shedding.ts";
import { type Slab, type Slabs, slabBytes } from "./slabs.ts";

/** So that the slabs bound the number of tiny payloads too. */
const leastBytes = 1024;

/** The payload is overwritten once this returns. */
export type Admit = (payload: Uint8Array) => void;

export interface Message extends Pick<InLine, "site" | "payload" | "since"> {
  readonly admit: Admit;
}

export interface Waiting extends Message, InLine {
  readonly slab: Slab;
  previous: Waiting | undefined;
  next: Waiting | undefined;
  /** Known only among newcomers. */
  nextOfSite: Waiting | undefined;
}

/** Copies of messages, oldest first. */
export class Line {
  first: Waiting | undefined;
  messages = 0;
  bytes = 0;
  readonly #slabs: Slabs;
  readonly #mostSlabs: number;
  #slabsHeld = 0;
  #last: Waiting | undefined;
  #filling: Slab | undefined;
  #filledBytes = 0;

  constructor(slabs: Slabs, mostSlabs = Number.POSITIVE_INFINITY) {
    this.#slabs = slabs;
    this.#mostSlabs = mostSlabs;
  }

  get hasAllItsSlabs(): boolean {
    return this.#slabsHeld >= this.#mostSlabs;
  }

  /** Nothing if there is no room. */
  push({ site, payload, since, admit }: Message): Waiting | undefined {
    const { length } = payload;
    if (!this.#filling || this.#filledBytes + length > slabBytes) {
      this.#filling = this.hasAllItsSlabs ? undefined : this.#slabs.take(since);
      this.#filledBytes = 0;
    }
    const slab = this.#filling;
    if (!slab) return undefined;
    const copy = slab.bytes.subarray(this.#filledBytes, this.#filledBytes + length);
    copy.set(payload);
    this.#filledBytes += Math.max(length, leastBytes);
    if (slab.payloads++ === 0) this.#slabsHeld++;

    const previous = this.#last;
    this.#last = {
      site,
      payload: copy,
      since,
      admit,
      slab,
      previous,
      next: undefined,
      nextOfSite: undefined,
      sender: undefined,
    };
    if (previous) previous.next = this.#last;
    else this.first = this.#last;
    this.messages++;
    this.bytes += length;
    return this.#last;
  }

  /** Its payload lasts until the next `push`, to this line or to another with the same slabs. */
  remove(waiting: Waiting): void {
    const { previous, next, slab } = waiting;
    if (previous) previous.next = next;
    else this.first = next;
    if (next) next.previous = previous;
    else this.#last = previous;
    // Once it is in the old heap, a dead link would keep each later one alive through a young collection.
    waiting.next = waiting.nextOfSite = undefined;
    this.messages--;
    this.bytes -= waiting.payload.length;
    if (--slab.payloads > 0) return;
    if (slab === this.#filling) this.#filling = undefined;
    this.#slabsHeld--;
    this.#slabs.giveBack(slab);
  }
}
