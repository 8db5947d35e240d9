import {
  type AdmittedProvider,
  isValidValue,
  limits,
  modelSignals,
  providerSignals,
  type SignalSpec,
} from "@gridsig/contract";
import { ColumnMap, modelSignalNumbers, providerSignalNumbers, type SiteValues } from "@gridsig/fleet";
import { type Layout, type Span, valueAt, valueBytes } from "@gridsig/wire";
import { type Guard, guardOf, passesGuards } from "./guards.ts";

/** One snapshot's values, and the plan that admitted them. */
export interface Planned {
  readonly plan: SlotPlan;
  readonly values: SiteValues & { readonly kept: number };
}

interface Known {
  readonly name: string;
  readonly signal: number;
  readonly spec: SignalSpec;
  readonly max: number;
  readonly valid: Guard;
}

interface Catalogue {
  readonly byName: ReadonlyMap<string, Known>;
  /** What the last list of signals had at each of its first places. Comparing a name is cheaper than hashing it. */
  readonly lastListed: (Known | undefined)[];
}

const absent = guardOf(undefined);
const present = guardOf({ min: Number.NEGATIVE_INFINITY, max: Number.POSITIVE_INFINITY });
const [zero, one] = [guardOf({ min: 0, max: 0 }), guardOf({ min: 1, max: 1 })];
/** The source of a cell that has no slot. */
const nowhere = 0xffff;

const providerCatalogue = catalogueOf(providerSignals, providerSignalNumbers);
const modelCatalogue = catalogueOf(modelSignals, modelSignalNumbers);
/** In the order of their columns. */
const allKnown = [...providerCatalogue.byName.values(), ...modelCatalogue.byName.values()];

/** Where a snapshot's values are put in columns, since those of its site must not change unless all are admitted. */
const room = new Float64Array(
  limits.providersPerSite *
    (2 + providerCatalogue.byName.size + limits.modelsPerProvider * modelCatalogue.byName.size),
);

/** What became of each value of a snapshot, so that the next with the same layout needs no admission. */
export class SlotPlan {
  /** Whether a signal was sent that is not kept. */
  readonly refuses: boolean;
  readonly #map: ColumnMap;
  readonly #slots: number;
  /** For each cell that a snapshot gives, its slot. */
  readonly #sources: Uint16Array;
  /** The few slots for which a column's range is not enough. */
  readonly #guarded: Uint16Array;

  private constructor(draft: Draft, providers: readonly AdmittedProvider[]) {
    const map = new ColumnMap(providers, (signal) => draft.columns[signal] !== undefined);
    this.refuses = draft.refuses;
    this.#map = map;
    this.#slots = draft.slots;
    this.#sources = new Uint16Array(map.cells - map.firstSent);
    this.#sources.set(draft.times);
    for (const [signal, column] of draft.columns.entries())
      if (column) this.#sources.set(column, (map.startOf(signal) ?? 0) - map.firstSent);
    this.#guarded = Uint16Array.from(draft.guarded);
  }

  /** Nothing if a signal is out of range or listed twice. `providers` are what admission kept. */
  static of(layout: Layout, values: DataView, providers: readonly AdmittedProvider[]): Planned | undefined {
    const rows = new Map<unknown, { row: number; models: Map<unknown, number> }>();
    let modelRows = 0;
    for (const [row, { name, models }] of providers.entries())
      rows.set(name, { row, models: new Map(models.map((model) => [model.name, modelRows++])) });

    const draft = new Draft(values, providers.length);
    if (draft.slots > nowhere) return undefined;
    for (const provider of layout.providers) {
      const { row, models } = takeFirst(rows, provider) ?? {};
      if (row !== undefined) {
        draft.times[row] = provider.ageSlot;
        draft.times[providers.length + row] = provider.sinceSlot;
      }
      if (!draft.add(provider, providerCatalogue, row, providers.length)) return undefined;
      for (const model of provider.models)
        if (!draft.add(model, modelCatalogue, models && takeFirst(models, model), modelRows))
          return undefined;
    }
    const plan = new SlotPlan(draft, providers);
    const admitted = plan.admit(values);
    return admitted && { plan, values: admitted };
  }

  /** Nothing if admission might make something else of these values than of the plan's own. */
  admit(values: DataView): Planned["values"] | undefined {
    const [map, sources] = [this.#map, this.#sources];
    if (values.byteLength !== this.#slots * valueBytes || !passesGuards(values, this.#guarded))
      return undefined;
    let end = 2 * map.rows;
    if (gather(values, sources, 0, end, limits.durationMs) < 0) return undefined;
    let kept = 0;
    for (const { signal, max } of allKnown) {
      if (map.startOf(signal) === undefined) continue;
      const start = end;
      end += map.rowsOf(signal);
      const sent = gather(values, sources, start, end, max);
      if (sent < 0) return undefined;
      kept += sent;
    }
    return { kept, map, sent: room.subarray(0, end) };
  }
}

/** A plan in the making. */
class Draft {
  readonly slots: number;
  /** The slots of the providers' ages, and then of the ages of their statuses. */
  readonly times: number[];
  /** By signal, the slot of each row. */
  readonly columns: (number[] | undefined)[] = [];
  readonly guarded: number[] = [];
  refuses = false;
  readonly #values: DataView;
  /** For each signal, the first slot of the last span that listed it. */
  readonly #listedAt: number[] = [];

  constructor(values: DataView, rows: number) {
    this.#values = values;
    this.slots = values.byteLength / valueBytes;
    this.times = emptyColumn(2 * rows);
  }

  /** Without a `row`, the span's provider or model was refused. Returns whether there can be a plan. */
  add({ signals, firstSlot }: Span, catalogue: Catalogue, row: number | undefined, rows: number): boolean {
    for (let place = 0; place < signals.length; place++) {
      const slot = firstSlot + place;
      const known = lookUp(signals[place] ?? "", place, catalogue);
      if (known) {
        if (this.#listedAt[known.signal] === firstSlot) return false;
        this.#listedAt[known.signal] = firstSlot;
      }
      const isKept = known && row !== undefined;
      if (isKept) {
        const column = this.columns[known.signal] ?? emptyColumn(rows);
        column[row] = slot;
        this.columns[known.signal] = column;
      }
      if (isKept && !known.spec.binary) continue;
      const value = valueAt(this.#values, slot);
      const isSent = !Number.isNaN(value);
      if (known && isSent && !isValidValue(known.spec, value)) return false;
      this.guarded.push(slot, !isSent || known?.spec.binary ? exactly(value) : (known?.valid ?? present));
      this.refuses ||= isSent && !isKept;
    }
    return true;
  }
}

function emptyColumn(rows: number): number[] {
  return new Array<number>(rows).fill(nowhere);
}

/**
 * Fills one stretch of the room, and counts the values that are not absent, or gives -1 if one is out of range. It
 * runs for every value of a fleet, so it checks and moves each in one pass.
 */
function gather(values: DataView, sources: Uint16Array, start: number, end: number, max: number): number {
  // Bundled, a module's constants become variables, which a loop would look up at each turn.
  const cells = room;
  const slots = Math.floor(values.byteLength / valueBytes);
  let sent = end - start;
  for (let cell = start; cell < end; cell++) {
    const slot = sources[cell] ?? slots;
    const value = slot < slots ? valueAt(values, slot) : Number.NaN;
    cells[cell] = value;
    if (value >= 0 && value <= max) continue;
    if (!Number.isNaN(value)) return -1;
    sent--;
  }
  return sent;
}

function lookUp(name: string, place: number, { byName, lastListed }: Catalogue): Known | undefined {
  const guess = lastListed[place];
  const known = guess?.name === name ? guess : byName.get(name);
  if (place < lastListed.length) lastListed[place] = known;
  return known;
}

/** For what is absent, and for readiness: the one signal whose valid value bears on the rest of admission. */
function exactly(value: number): Guard {
  if (Number.isNaN(value)) return absent;
  return value === 1 ? one : zero;
}

/** Of several entries with one name, admission can keep only the first. */
function takeFirst<Place>(places: Map<unknown, Place>, { entry }: Span): Place | undefined {
  const place = places.get(entry.name);
  places.delete(entry.name);
  return place;
}

function catalogueOf(
  specs: Readonly<Record<string, SignalSpec>>,
  numbers: ReadonlyMap<string, number>,
): Catalogue {
  const byName = new Map<string, Known>(
    Object.entries(specs).map(([name, spec]) => {
      const max = spec.max ?? Number.MAX_VALUE;
      return [name, { name, signal: numbers.get(name) ?? -1, spec, max, valid: guardOf({ min: 0, max }) }];
    }),
  );
  return { byName, lastListed: [...byName.values()] };
}
