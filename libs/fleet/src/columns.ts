import type { AdmittedProvider } from "@gridsig/contract";
import {
  type ColumnMap,
  fixed,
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
    for (let column = 0; column < fixed.ageMs; column++)
      this.setFixed(column, row, from.fixed(column, fromRow));
  }

  /** Overwrites all that a snapshot gives. */
  take(sent: Float64Array): void {
    this.cells.set(sent, this.map.firstSent);
  }

  /** Returns false, with only part written, if a number has no place. */
  fill(providers: readonly AdmittedProvider[]): boolean {
    if (!this.map.hasRowsFor(providers)) return false;
    this.cells.fill(Number.NaN, this.map.firstSent);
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
    const { cells, map } = this;
    const { rows } = map;
    const lastAges = map.fixedCell(fixed.lastAgeMs, 0);
    const readings = map.fixedCell(fixed.readAt, 0);
    const ages = map.fixedCell(fixed.ageMs, 0);
    for (let row = 0; row < rows; row++) {
      const ageMs = cells[ages + row] || 0;
      const sameReading =
        ageMs > (cells[lastAges + row] ?? 0) &&
        Math.abs(sentAt - ageMs - (cells[readings + row] ?? 0)) < sameReadingMs;
      if (!sameReading) cells[readings + row] = sentAt - ageMs;
      cells[lastAges + row] = ageMs;
    }
    this.#dateStatuses(sentAt);
    this.#rememberPrefills();
  }

  #dateStatuses(sentAt: number): void {
    const { cells, map } = this;
    const [ages, times] = [map.fixedCell(fixed.sinceMs, 0), map.fixedCell(fixed.statusSince, 0)];
    for (let row = 0; row < map.rows; row++) {
      const sinceMs = cells[ages + row] ?? 0;
      const since = cells[times + row] ?? 0;
      if (Number.isNaN(since) || Math.abs(sentAt - sinceMs - since) >= sameTransitionMs)
        cells[times + row] = sentAt - (sinceMs || 0);
    }
  }

  #rememberPrefills(): void {
    const { cells, map } = this;
    const prefills = map.startOf(prefill);
    const readings = map.fixedCell(fixed.readAt, 0);
    const [kept, keptAt] = [map.fixedCell(fixed.lastPrefill, 0), map.fixedCell(fixed.lastPrefillAt, 0)];
    for (let row = 0; prefills !== undefined && row < map.rows; row++) {
      const secondsPerToken = cells[prefills + row] ?? 0;
      if (Number.isNaN(secondsPerToken)) continue;
      cells[kept + row] = secondsPerToken;
      cells[keptAt + row] = cells[readings + row] ?? 0;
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
