import { type AdmittedProvider, modelSignalNames, providerSignalNames } from "@gridsig/contract";

/** The columns that every site has, first and in this order. Times are on the monotonic clock. */
export const fixed = {
  /** These are remembered from one snapshot to the next. */
  lastAgeMs: 0,
  readAt: 1,
  statusSince: 2,
  lastPrefill: 3,
  lastPrefillAt: 4,
  /** These two, and the signals after them, are as the snapshot gave them. */
  ageMs: 5,
  sinceMs: 6,
} as const;
const fixedColumns = Object.keys(fixed).length;

/** A signal's number is its place here. */
const signalNames: readonly string[] = [...providerSignalNames, ...modelSignalNames];
const numbered = (names: readonly string[]): ReadonlyMap<string, number> =>
  new Map(names.map((name) => [name, signalNames.indexOf(name)]));
export const providerSignalNumbers: ReadonlyMap<string, number> = numbered(providerSignalNames);
export const modelSignalNumbers: ReadonlyMap<string, number> = numbered(modelSignalNames);

/** Of the signals that the hub itself looks at. */
export const signalNumber = {
  ready: providerSignalNames.indexOf("grid_provider_ready"),
  readyEndpoints: providerSignalNames.indexOf("grid_provider_ready_endpoints"),
  inFlight: providerSignalNames.indexOf("grid_provider_in_flight_requests"),
  capacity: providerSignalNames.indexOf("grid_provider_capacity_requests"),
  prefill: providerSignalNames.indexOf("grid_provider_prefill_seconds_per_token"),
} as const;

/**
 * Where each of a site's numbers is in one array. A provider signal's column has a row for each provider, and a
 * model signal's a row for each model of each provider. A signal that the site does not use takes no room.
 */
export class ColumnMap {
  readonly rows: number;
  readonly modelRows: number;
  readonly cells: number;
  readonly #starts: readonly (number | undefined)[];

  constructor(providers: readonly AdmittedProvider[], uses: (signal: number) => boolean) {
    this.rows = providers.length;
    this.modelRows = modelRowsOf(providers);
    let cells = fixedColumns * this.rows;
    this.#starts = signalNames.map((_, signal) => {
      if (!uses(signal)) return undefined;
      const start = cells;
      cells += this.rowsOf(signal);
      return start;
    });
    this.cells = cells;
  }

  /** For their signals, and for those of an `earlier` map, so that one that comes and goes makes a new map once. */
  static of(providers: readonly AdmittedProvider[], earlier?: ColumnMap): ColumnMap {
    const used = new Set<number | undefined>();
    for (const { signals, models } of providers) {
      for (const name in signals) used.add(providerSignalNumbers.get(name));
      for (const model of models) for (const name in model.signals) used.add(modelSignalNumbers.get(name));
    }
    return new ColumnMap(providers, (signal) => used.has(signal) || earlier?.startOf(signal) !== undefined);
  }

  startOf(signal: number): number | undefined {
    return this.#starts[signal];
  }

  rowsOf(signal: number): number {
    return signal < providerSignalNames.length ? this.rows : this.modelRows;
  }

  /** The cells from here to the end are those that a snapshot gives. */
  get firstSent(): number {
    return this.fixedCell(fixed.ageMs, 0);
  }

  fixedCell(column: number, row: number): number {
    return column * this.rows + row;
  }

  hasRowsFor(providers: readonly AdmittedProvider[]): boolean {
    return providers.length === this.rows && modelRowsOf(providers) === this.modelRows;
  }

  equals(other: ColumnMap): boolean {
    return (
      this.rows === other.rows &&
      this.cells === other.cells &&
      this.#starts.every((start, signal) => start === other.#starts[signal])
    );
  }
}

function modelRowsOf(providers: readonly AdmittedProvider[]): number {
  return providers.reduce((rows, { models }) => rows + models.length, 0);
}
