import { viewOf } from "../packed/frame.ts";
import type { Cursor } from "./cursor.ts";

const [comma = 0, close = 0] = Buffer.from(",}");

/** The signals that a site's providers, or its models, have had. Each of them has a place for every one. */
export class SignalList {
  /** Each name as JSON has it before its value. */
  readonly #keys: DataView;
  readonly #starts: number[] = [0];

  constructor(names: readonly string[]) {
    const keys = names.map((name) => Buffer.from(`${JSON.stringify(name)}:`));
    let end = 0;
    for (const { length } of keys) {
      end += length;
      this.#starts.push(end);
    }
    this.#keys = viewOf(Buffer.alloc(end, Buffer.concat(keys)));
  }

  /** Passes the rest of an object of these signals, in any order, and appends the slot of each number. */
  read(cursor: Cursor, firstSlot: number, slots: number[]): boolean {
    if (cursor.passByte(close)) return true;
    let place = -1;
    // A name out of order costs a search, so no more are read than there are names.
    let left = this.#starts.length - 1;
    do {
      place = this.#passKey(cursor, place + 1);
      if (place < 0 || !cursor.collectNumber()) return false;
      slots.push(firstSlot + place);
    } while (--left > 0 && cursor.passByte(comma));
    return cursor.passByte(close);
  }

  #passKey(cursor: Cursor, likeliest: number): number {
    const length = this.#starts.length - 1;
    for (let tried = likeliest; tried < likeliest + length; tried++) {
      const place = tried < length ? tried : tried - length;
      if (cursor.pass(this.#keys, this.#starts[place] ?? 0, this.#starts[place + 1] ?? 0)) return place;
    }
    return -1;
  }
}
