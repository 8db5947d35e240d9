import { limits } from "@gridsig/contract";
import { viewOf } from "../packed/frame.ts";

const comma = ",".charCodeAt(0);
const inNumber = new Uint8Array(256);
for (const byte of Buffer.from("0123456789.eE+-")) inNumber[byte] = 1;
/** A double takes at most 25. What is longer then fails to fit, and the parser passes over it far faster. */
const longestNumber = 32;

/** The numbers of the message in hand, as a JSON list. Each has a name before it there, so they always fit. */
const list = Buffer.allocUnsafeSlow(limits.snapshotBytes);

/** Passes over text that is expected in a message, and collects its numbers. One cursor is in use at a time. */
export class Cursor {
  readonly #bytes: Uint8Array;
  readonly #view: DataView;
  #at = 0;
  #listed = 0;

  constructor(message: Uint8Array) {
    this.#bytes = message;
    this.#view = viewOf(message);
  }

  get done(): boolean {
    return this.#at === this.#bytes.length;
  }

  passByte(byte: number): boolean {
    if (this.#bytes[this.#at] !== byte) return false;
    this.#at++;
    return true;
  }

  /** Compares from the end, where signals' names differ. JSON has no eight bytes that read as NaN or as zero. */
  pass(text: DataView, start: number, end: number): boolean {
    const view = this.#view;
    const shift = this.#at - start;
    if (end + shift > this.#bytes.length) return false;
    if (end - start < 8) {
      for (let at = start; at < end; at++) if (text.getUint8(at) !== view.getUint8(at + shift)) return false;
    } else {
      for (let at = end - 8; at > start; at -= 8)
        if (text.getFloat64(at, true) !== view.getFloat64(at + shift, true)) return false;
      if (text.getFloat64(start, true) !== view.getFloat64(start + shift, true)) return false;
    }
    this.#at = end + shift;
    return true;
  }

  /** Whether there is anything that may be a number. */
  collectNumber(): boolean {
    const [bytes, isInNumber, to] = [this.#bytes, inNumber, list];
    const start = this.#at;
    const end = Math.min(bytes.length, start + longestNumber);
    let at = start;
    let listed = this.#listed;
    to[listed++] = comma;
    for (; at < end; at++) {
      const byte = bytes[at] ?? 0;
      if (isInNumber[byte] === 0) break;
      to[listed++] = byte;
    }
    this.#at = at;
    this.#listed = listed;
    return at > start;
  }

  /** Nothing if one is no number after all. `JSON.parse` reads them, so they are what it would make of the whole. */
  numbers(): readonly number[] | undefined {
    try {
      return JSON.parse(`[${list.toString("latin1", 1, this.#listed)}]`);
    } catch {
      return undefined;
    }
  }
}
