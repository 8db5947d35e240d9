import { type Envelope, limits } from "@gridsig/contract";
import { type Frame, valueBytes, viewOf } from "../packed/frame.ts";
import type { Layout } from "../packed/layout.ts";
import { Cursor } from "./cursor.ts";
import { type Cut, cut, headSlots, holeKinds, type Owner, type SignalNames, signalNamesOf } from "./cut.ts";
import { SignalList } from "./signal-list.ts";

/** What shows of a message through a stencil. The next read overwrites its values. */
export type Numbers = Pick<Frame, "seq" | "uptimeMs" | "values">;

interface Made {
  readonly stencil: Stencil;
  readonly layout: Layout;
  readonly values: DataView;
}

let room = new DataView(new ArrayBuffer(0));

/**
 * One JSON snapshot's text, with holes where its numbers were. Nearly all of an agent's next message is the same
 * text, and comparing it takes a fraction of the time of parsing it. The numbers come out as a packed message's would.
 */
export class Stencil {
  readonly names: SignalNames;
  readonly #text: DataView;
  readonly #holes: Int32Array;
  readonly #slots: number;
  readonly #lists: Readonly<Record<Owner, SignalList>>;

  private constructor({ text, holes, slots }: Cut, names: SignalNames) {
    this.names = names;
    this.#text = viewOf(new TextEncoder().encode(text));
    this.#holes = Int32Array.from(holes);
    this.#slots = slots;
    this.#lists = { provider: new SignalList(names.provider), model: new SignalList(names.model) };
  }

  /**
   * Of a message in which admission refused nothing, and the `snapshot` that it holds. Nothing unless it is spaced and
   * escaped as `JSON.stringify` would have it, and names its agent before its providers.
   */
  static of(message: Uint8Array, snapshot: Envelope, earlier?: Stencil): Made | undefined {
    // Otherwise each message would be read to its end by the stencils of all the site's agents.
    const fields = Object.keys(snapshot);
    if (fields.indexOf("agentId") > fields.indexOf("providers")) return undefined;
    const names = signalNamesOf(snapshot, earlier?.names);
    const pieces = cut(snapshot, names);
    const stencil = new Stencil(pieces, names);
    const values = stencil.read(message)?.values;
    return values && { stencil, layout: pieces.layout, values };
  }

  get bytes(): number {
    return this.#text.byteLength + this.#holes.byteLength;
  }

  /** Nothing if the message differs in more than its numbers, and in which of the known signals it has. */
  read(message: Uint8Array): Numbers | undefined {
    if (message.length > limits.snapshotBytes) return undefined;
    const cursor = new Cursor(message);
    const slots = this.#pass(cursor);
    const numbers = slots && cursor.numbers();
    return numbers && this.#place(numbers, slots);
  }

  /** Returns the slot of each number that the cursor has collected. */
  #pass(cursor: Cursor): number[] | undefined {
    const [text, holes, { provider, model }] = [this.#text, this.#holes, this.#lists];
    const slots: number[] = [];
    let start = 0;
    for (let hole = 0; hole < holes.length; hole += 3) {
      const end = holes[hole] ?? 0;
      const kind = holes[hole + 1];
      const slot = holes[hole + 2] ?? 0;
      if (!cursor.pass(text, start, end)) return undefined;
      start = end;
      if (kind === holeKinds.number) {
        if (!cursor.collectNumber()) return undefined;
        slots.push(slot);
      } else if (!(kind === holeKinds.provider ? provider : model).read(cursor, slot, slots))
        return undefined;
    }
    return cursor.pass(text, start, text.byteLength) && cursor.done ? slots : undefined;
  }

  #place(numbers: readonly number[], slots: readonly number[]): Numbers {
    const length = this.#slots * valueBytes;
    if (room.byteLength < length) room = new DataView(new ArrayBuffer(length));
    const view = new DataView(room.buffer, 0, length);
    for (let at = 0; at < length; at += valueBytes) view.setFloat64(at, Number.NaN, true);
    let seq: number | undefined;
    let uptimeMs: number | undefined;
    for (let index = 0; index < slots.length; index++) {
      const slot = slots[index] ?? 0;
      const number = numbers[index] ?? Number.NaN;
      if (slot >= 0) view.setFloat64(slot * valueBytes, number, true);
      else if (slot === headSlots.seq) seq = number;
      else uptimeMs = number;
    }
    return { seq, uptimeMs, values: view };
  }
}
