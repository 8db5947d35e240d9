import { historySignalNames } from "@gridsig/contract";
import { gap } from "./cell.ts";

export const spanMs = 60 * 60_000;
/** An answer may take this long, and its first step must outlast it. */
const spareMs = 30_000;
const columns = historySignalNames.length;
export const readyColumn = 0;

const slotsAt = (stepMs: number): number => Math.ceil((spanMs + spareMs) / stepMs) + 1;

/**
 * The last hour of some providers: for each step, a row for each provider with a cell for each signal. Step `n`
 * begins at `n * stepMs`. A step's cells lie together, so a snapshot touches little memory.
 */
export class Ring {
  readonly stepMs: number;
  readonly rows: number;
  readonly #slots: number;
  readonly #cells: Uint16Array;
  #newest: number;
  /** All before it are gaps. A hub that meets a large fleet copies young rings again and again. */
  #oldest: number;

  static bytesOf(rows: number, stepMs: number): number {
    return rows * slotsAt(stepMs) * columns * Uint16Array.BYTES_PER_ELEMENT;
  }

  constructor(rows: number, stepMs: number, time: number) {
    this.stepMs = stepMs;
    this.rows = rows;
    this.#slots = slotsAt(stepMs);
    this.#cells = new Uint16Array(rows * this.#slots * columns);
    this.#newest = this.#oldest = this.stepOf(time);
  }

  get bytes(): number {
    return this.#cells.byteLength;
  }

  stepOf(time: number): number {
    return Math.floor(time / this.stepMs);
  }

  /** Empties the steps that have begun since the last call, and returns the present one. */
  advance(time: number): number {
    const present = this.stepOf(time);
    for (let step = Math.max(this.#newest, present - this.#slots) + 1; step <= present; step++) {
      this.#cells.fill(gap, this.indexOf(0, step), this.indexOf(this.rows, step));
    }
    this.#newest = Math.max(this.#newest, present);
    return this.#newest;
  }

  cell(row: number, step: number, column: number): number {
    return this.holds(step) ? (this.#cells[this.indexOf(row, step) + column] ?? gap) : gap;
  }

  /** Where a row's cells begin, in a step that the ring holds. */
  indexOf(row: number, step: number): number {
    return ((step % this.#slots) * this.rows + row) * columns;
  }

  /** Keeps the larger of `cell` and what is there. */
  raise(index: number, cell: number): void {
    if (cell > (this.#cells[index] ?? gap)) this.#cells[index] = cell;
  }

  /** Fills an empty row from another ring. Shorter steps are merged, and a longer one is repeated. */
  copyRow(row: number, from: Ring, fromRow: number): void {
    this.#oldest = Math.min(this.#oldest, this.stepOf(from.#oldest * from.stepMs));
    for (let source = from.#newest; from.holds(source) && source >= from.#oldest; source--) {
      const at = from.indexOf(fromRow, source);
      if (from.#cells[at + readyColumn] === gap) continue;
      const end = (source + 1) * from.stepMs;
      for (let step = this.stepOf(source * from.stepMs); step * this.stepMs < end; step++) {
        if (!this.holds(step)) continue;
        const to = this.indexOf(row, step);
        for (let column = 0; column < columns; column++)
          this.raise(to + column, from.#cells[at + column] ?? gap);
      }
    }
  }

  holds(step: number): boolean {
    return step <= this.#newest && step > this.#newest - this.#slots && step >= 0;
  }
}
