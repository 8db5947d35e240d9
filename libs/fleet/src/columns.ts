import type { AdmittedProvider } from "@gridsig/contract";
import {
  type ColumnMap,
  fixed,
  fixedColumns,
  modelSignalNumbers,
  providerSignalNumbers,
  signalNumber,
} from "./column-map.ts";

/** How far two estimates of one moment may differ, through jitter on the way, and still be that moment. */
const sameReadingMs = 25;
const sameTransitionMs = 1000;

const { prefill } = signalNumber;

/**
 * All the numbers of one site, with NaN for what is absent. Each snapshot overwrites them, so holding a fleet
 * gives the garbage collector nothing to do.
 */
export class Columns {
  readonly map: ColumnMap;
  readonly cells: Float64Array;

  constructor(map: ColumnMap, cells: Float64Array = new Float64Array(map.cells).fill(Number.NaN)) {
    this.map = map;
    this.cells = cells;
  }

  /** For a read that yields. */
  copy(): Columns {
    return new Columns(this.map, this.cells.slice());
  }

  /** As it is held, with NaN for absent. */
  cell(signal: number, row: number): number {
    const start = this.map.startOf(signal);
    return start === undefined ? Number.NaN : (this.cells[start + row] ?? Number.NaN);
  }

  signal(signal: number, row: number): number | undefined {
    const value = this.cell(signal, row);
    return Number.isNaN(value) ? undefined : value;
  }

  fixed(column: number, row: number): number {
    return this.cells[this.map.fixedCell(column, row)] ?? Number.NaN;
  }

  setFixed(column: number, row: number, value: number): void {
    this.cells[this.map.fixedCell(column, row)] = value;
  }

  /** Takes over what is known of a provider's past. */
  inherit(row: number, from: Columns, fromRow: number): void {
    for (let column: number = fixed.lastAgeMs; column < fixedColumns; column++)
      this.setFixed(column, row, from.fixed(column, fromRow));
  }

  clearSignals(): void {
    this.cells.fill(Number.NaN, fixedColumns * this.map.rows);
  }

  /** Returns false, with only part written, if a number has no place. */
  fill(providers: readonly AdmittedProvider[]): boolean {
    if (!this.map.hasRowsFor(providers)) return false;
    this.clearSignals();
    let modelRow = 0;
    return providers.every(({ ageMs, sinceMs, signals, models }, row) => {
      this.setFixed(fixed.ageMs, row, ageMs);
      this.setFixed(fixed.sinceMs, row, sinceMs ?? Number.NaN);
      return (
        this.#fillRow(row, signals, providerSignalNumbers) &&
        models.every((model) => this.#fillRow(modelRow++, model.signals, modelSignalNumbers))
      );
    });
  }

  /** After a silence, in which any status may have changed. */
  forgetTimes(): void {
    for (let row = 0; row < this.map.rows; row++) {
      this.setFixed(fixed.statusSince, row, Number.NaN);
      this.setFixed(fixed.lastAgeMs, row, Number.NaN);
    }
  }

  /** Turns the ages just written into times. A time that is NaN is unknown, and like no other. */
  date(sentAt: number): void {
    for (let row = 0; row < this.map.rows; row++) {
      const ageMs = this.fixed(fixed.ageMs, row) || 0;
      const sameReading =
        ageMs > this.fixed(fixed.lastAgeMs, row) &&
        Math.abs(sentAt - ageMs - this.fixed(fixed.readAt, row)) < sameReadingMs;
      if (!sameReading) this.setFixed(fixed.readAt, row, sentAt - ageMs);
      this.setFixed(fixed.lastAgeMs, row, ageMs);

      const sinceMs = this.fixed(fixed.sinceMs, row);
      const since = this.fixed(fixed.statusSince, row);
      if (Number.isNaN(since) || Math.abs(sentAt - sinceMs - since) >= sameTransitionMs)
        this.setFixed(fixed.statusSince, row, sentAt - (sinceMs || 0));

      const secondsPerToken = this.cell(prefill, row);
      if (Number.isNaN(secondsPerToken)) continue;
      this.setFixed(fixed.lastPrefill, row, secondsPerToken);
      this.setFixed(fixed.lastPrefillAt, row, this.fixed(fixed.readAt, row));
    }
  }

  #fillRow(
    row: number,
    signals: Readonly<Record<string, number>>,
    numbers: ReadonlyMap<string, number>,
  ): boolean {
    for (const name in signals) {
      const signal = numbers.get(name);
      const start = signal === undefined ? undefined : this.map.startOf(signal);
      if (start === undefined) return false;
      this.cells[start + row] = signals[name] ?? Number.NaN;
    }
    return true;
  }
}
