import {
  type AdmittedProvider,
  isValidValue,
  limits,
  modelSignals,
  providerSignals,
  type SignalSpec,
} from "@gridsig/contract";
import { ColumnMap, fixed, modelSignalNumbers, providerSignalNumbers, type SiteValues } from "@gridsig/fleet";
import { type Layout, type Span, valueAt, valueBytes } from "@gridsig/wire";
import { type Guard, guardOf, uncountedOf } from "./guards.ts";

/** One snapshot's values, and the plan that admitted them. */
export interface Planned {
  readonly plan: SlotPlan;
  readonly values: SiteValues & { readonly kept: number };
}

interface Known {
  readonly name: string;
  readonly signal: number;
  readonly spec: SignalSpec;
  readonly kept: Guard;
  readonly refused: Guard;
}

interface Catalogue {
  readonly byName: ReadonlyMap<string, Known>;
  /** What the last list of signals had at each of its first places. Comparing a name is cheaper than hashing it. */
  readonly lastListed: (Known | undefined)[];
}

const infinity = Number.POSITIVE_INFINITY;
const duration = guardOf({ min: 0, max: limits.durationMs, absence: "harmless" });
const absent = guardOf({ min: infinity, max: -infinity, absence: "harmless" });
const present = guardOf({ min: -infinity, max: infinity, absence: "differs" });
const [zero, one] = [
  guardOf({ min: 0, max: 0, absence: "differs" }),
  guardOf({ min: 1, max: 1, absence: "differs" }),
];
const nowhere = 0xffff;

const providerCatalogue = catalogueOf(providerSignals, providerSignalNumbers);
const modelCatalogue = catalogueOf(modelSignals, modelSignalNumbers);

/** What became of each value of a snapshot, so that the next with the same layout needs no admission. */
export class SlotPlan {
  /** Whether a signal was sent that is not kept. */
  readonly refuses: boolean;
  readonly #guards: Uint8Array;
  /** How many signals are kept when none is uncounted. */
  readonly #mostKept: number;
  readonly #map: ColumnMap;
  /** For each slot, its cell in the site's columns. */
  readonly #cells: Uint16Array;

  private constructor(draft: Draft, providers: readonly AdmittedProvider[]) {
    const { signals, cells, used } = draft;
    const map = new ColumnMap(providers, (signal) => used[signal] === true);
    for (let slot = 0; slot < cells.length; slot++) {
      const signal = signals[slot] ?? -1;
      const start = signal < 0 ? undefined : map.startOf(signal);
      if (start !== undefined) cells[slot] = start + (cells[slot] ?? 0);
    }
    this.refuses = draft.refuses;
    this.#guards = draft.guards;
    this.#mostKept = draft.mostKept;
    this.#map = map;
    this.#cells = cells;
  }

  /** Nothing if a signal is out of range or listed twice. `providers` are what admission kept. */
  static of(layout: Layout, values: DataView, providers: readonly AdmittedProvider[]): Planned | undefined {
    const draft = new Draft(values);
    const rows = new Map<unknown, { row: number; models: Map<unknown, number> }>();
    let modelRows = 0;
    for (const [row, { name, models }] of providers.entries())
      rows.set(name, { row, models: new Map(models.map((model) => [model.name, modelRows++])) });

    for (const provider of layout.providers) {
      const { row, models } = takeFirst(rows, provider) ?? {};
      if (row !== undefined) {
        draft.cells[provider.ageSlot] = fixed.ageMs * providers.length + row;
        draft.cells[provider.sinceSlot] = fixed.sinceMs * providers.length + row;
      }
      if (!draft.add(provider, providerCatalogue, row)) return undefined;
      for (const model of provider.models)
        if (!draft.add(model, modelCatalogue, models && takeFirst(models, model))) return undefined;
    }
    const plan = new SlotPlan(draft, providers);
    const admitted = plan.admit(values);
    return admitted && { plan, values: admitted };
  }

  /** Nothing if admission might make something else of these values than of the plan's own. */
  admit(values: DataView): Planned["values"] | undefined {
    const places = this.#cells;
    if (values.byteLength !== places.length * valueBytes) return undefined;
    const uncounted = uncountedOf(values, this.#guards);
    if (uncounted === undefined) return undefined;
    return {
      kept: this.#mostKept - uncounted,
      map: this.#map,
      writeTo: (cells) => scatter(values, places, cells),
    };
  }
}

/** A plan in the making. Until the columns are mapped, a signal's cell is only its row. */
class Draft {
  readonly guards: Uint8Array;
  readonly cells: Uint16Array;
  readonly signals: Int8Array;
  readonly used: boolean[] = [];
  refuses = false;
  mostKept = 0;
  readonly #values: DataView;
  /** For each signal, the first slot of the last span that listed it. */
  readonly #listedAt: number[] = [];

  constructor(values: DataView) {
    const slots = values.byteLength / valueBytes;
    this.#values = values;
    this.guards = new Uint8Array(slots).fill(duration);
    this.cells = new Uint16Array(slots).fill(nowhere);
    this.signals = new Int8Array(slots).fill(-1);
  }

  /** Without a `row`, the span's provider or model was refused. Returns whether there can be a plan. */
  add({ signals, firstSlot }: Span, catalogue: Catalogue, row: number | undefined): boolean {
    let slot = firstSlot;
    for (const name of signals) {
      const known = lookUp(name, slot - firstSlot, catalogue);
      const value = valueAt(this.#values, slot);
      const isSent = !Number.isNaN(value);
      if (known) {
        if (this.#listedAt[known.signal] === firstSlot || (isSent && !isValidValue(known.spec, value)))
          return false;
        this.#listedAt[known.signal] = firstSlot;
      }
      if (known && row !== undefined) {
        this.guards[slot] = known.spec.binary ? exactly(value) : known.kept;
        if (isSent || !known.spec.binary) this.mostKept++;
        this.cells[slot] = row;
        this.signals[slot] = known.signal;
        this.used[known.signal] = true;
      } else {
        this.guards[slot] = !isSent || known?.spec.binary ? exactly(value) : (known?.refused ?? present);
        this.refuses ||= isSent;
      }
      slot++;
    }
    return true;
  }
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

function scatter(values: DataView, places: Uint16Array, cells: Float64Array): void {
  for (let slot = 0; slot < places.length; slot++) {
    const place = places[slot] ?? nowhere;
    if (place !== nowhere) cells[place] = valueAt(values, slot);
  }
}

function catalogueOf(
  specs: Readonly<Record<string, SignalSpec>>,
  numbers: ReadonlyMap<string, number>,
): Catalogue {
  const byName = new Map<string, Known>(
    Object.entries(specs).map(([name, spec]) => {
      const range = { min: 0, max: spec.max ?? Number.MAX_VALUE };
      const kept = guardOf({ ...range, absence: "uncounted" });
      const refused = guardOf({ ...range, absence: "differs" });
      return [name, { name, signal: numbers.get(name) ?? -1, spec, kept, refused }];
    }),
  );
  return { byName, lastListed: [...byName.values()] };
}
