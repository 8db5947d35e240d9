import { historySignalNames } from "@gridsig/contract";
import { gap, loadCell } from "./cell.ts";

export const spanMs = 60 * 60_000;
/** An answer may take this long, and its first step must outlast it. */
const spareMs = 30_000;
const columns = historySignalNames.length;
export const readyColumn = 0;
/** A hub that meets a large fleet replaces young rings again and again, so each starts small. */
const firstSlots = 8;

const slotsAt = (stepMs: number): number => Math.ceil((spanMs + spareMs) / stepMs) + 1;

/**
 * The last hour of some providers: for each step, a row for each provider with a cell for each signal. Step `n`
 * begins at `n * stepMs`. A step's cells lie together, so a snapshot touches little memory.
 */
export class Ring {
  readonly stepMs: number;
  readonly rows: number;
  readonly #slots: number;
  /** How many of the slots have cells so far. */
  #length: number;
  #cells: Uint16Array;
  #newest: number;
  /** All before it are gaps. */
  #oldest: number;

  static bytesOf(rows: number, stepMs: number): number {
    return rows * slotsAt(stepMs) * columns * Uint16Array.BYTES_PER_ELEMENT;
  }

  constructor(rows: number, stepMs: number, time: number) {
    this.stepMs = stepMs;
    this.rows = rows;
    this.#slots = slotsAt(stepMs);
    this.#length = Math.min(firstSlots, this.#slots);
    this.#cells = new Uint16Array(rows * this.#length * columns);
    this.#newest = this.#oldest = this.stepOf(time);
  }

  /** Once it is full. */
  get bytes(): number {
    return Ring.bytesOf(this.rows, this.stepMs);
  }

  stepOf(time: number): number {
    return Math.floor(time / this.stepMs);
  }

  /** Empties the steps that have begun since the last call, and returns the present one. */
  advance(time: number): number {
    const present = this.stepOf(time);
    if (present > this.#newest) this.#reach(this.#oldest, present);
    return this.#newest;
  }

  cell(row: number, step: number, column: number): number {
    return this.holds(step) ? (this.#cells[this.indexOf(row, step) + column] ?? gap) : gap;
  }

  /** Where a row's cells begin, in a step that the ring holds. */
  indexOf(row: number, step: number): number {
    return ((step % this.#length) * this.rows + row) * columns;
  }

  /** Keeps the larger of `cell` and what is there. */
  raise(index: number, cell: number): void {
    if (cell > (this.#cells[index] ?? gap)) this.#cells[index] = cell;
  }

  /** The same for one signal of `rows` rows, from the cell at `index` on. */
  raiseToLoads(index: number, rows: number, loads: Float64Array, firstLoad: number): void {
    const [cells, stride] = [this.#cells, columns];
    for (let row = 0, at = index; row < rows; row++, at += stride) {
      const cell = loadCell(loads[firstLoad + row] ?? 0);
      if (cell > (cells[at] ?? 0)) cells[at] = cell;
    }
  }

  /** Fills an empty row from another ring. Shorter steps are merged, and a longer one is repeated. */
  copyRow(row: number, from: Ring, fromRow: number): void {
    this.#reach(Math.min(this.#oldest, this.stepOf(from.#oldest * from.stepMs)), this.#newest);
    for (let source = from.#newest; from.holds(source); source--) {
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
    return step <= this.#newest && step >= this.#oldest && step >= 0;
  }

  /** Makes room for the steps from `oldest` to `newest`, or for the last hour of them. The new ones are empty. */
  #reach(oldest: number, newest: number): void {
    const first = Math.max(oldest, newest - this.#slots + 1);
    if (newest - first >= this.#length) this.#grow(newest - first + 1);
    for (let step = Math.max(this.#newest + 1, first); step <= newest; step++) this.#cellsOf(step).fill(gap);
    this.#oldest = first;
    this.#newest = newest;
  }

  #grow(slots: number): void {
    const length = Math.min(this.#slots, Math.max(slots, 4 * this.#length));
    const cells = new Uint16Array(this.rows * length * columns);
    for (let step = this.#oldest; step <= this.#newest; step++)
      cells.set(this.#cellsOf(step), (step % length) * this.rows * columns);
    this.#length = length;
    this.#cells = cells;
  }

  #cellsOf(step: number): Uint16Array {
    return this.#cells.subarray(this.indexOf(0, step), this.indexOf(this.rows, step));
  }
}
