import { type AdmittedProvider, limits } from "@gridsig/contract";
import { ColumnMap, type SiteValues } from "@gridsig/fleet";
import { type Layout, valueAt, valueBytes } from "@gridsig/wire";
import { type Guard, guardOf, passesGuards } from "./guards.ts";
import { type Known, modelCatalogue, providerCatalogue } from "./known-signals.ts";
import { type Placing, place } from "./placing.ts";
import { nowhere, room } from "./room.ts";

/** One snapshot's values, and the plan that admitted them. */
export interface Planned {
  readonly plan: SlotPlan;
  readonly values: SiteValues & { readonly kept: number };
}

const absent = guardOf(undefined);
const present = guardOf({ min: Number.NEGATIVE_INFINITY, max: Number.POSITIVE_INFINITY });
const [zero, one] = [guardOf({ min: 0, max: 0 }), guardOf({ min: 1, max: 1 })];

/** In the order of their columns. */
const allKnown = [...providerCatalogue.values(), ...modelCatalogue.values()];

/** What became of each value of a snapshot, so that the next with the same layout needs no admission. */
export class SlotPlan {
  /** Whether a signal was sent that is not kept. */
  refuses = false;
  readonly #map: ColumnMap;
  readonly #slots: number;
  /** For each cell that a snapshot gives, its slot. */
  readonly #sources: Uint16Array;
  /** The few slots for which a column's range is not enough, each followed by its guard. */
  readonly #guarded: Uint16Array;

  private constructor({ spans, times }: Placing, map: ColumnMap, values: DataView) {
    const { firstSent, rows } = map;
    const sources = new Uint16Array(map.cells - firstSent).fill(nowhere);
    this.#map = map;
    this.#slots = values.byteLength / valueBytes;
    this.#sources = sources;
    for (const [row, { ageSlot, sinceSlot }] of times.entries()) {
      sources[row] = ageSlot;
      sources[rows + row] = sinceSlot;
    }
    const guarded: number[] = [];
    for (const { firstSlot, listed, row } of spans) {
      for (let at = 0; at < listed.length; at++) {
        const known = listed[at];
        const slot = firstSlot + at;
        const isKept = known && row !== undefined;
        if (isKept) sources[(map.startOf(known.signal) ?? 0) - firstSent + row] = slot;
        if (isKept && !known.spec.binary) continue;
        const value = valueAt(values, slot);
        guarded.push(slot, guardFor(value, known));
        this.refuses ||= !isKept && !Number.isNaN(value);
      }
    }
    this.#guarded = new Uint16Array(guarded);
  }

  /** Nothing if a signal is out of range or listed twice. `providers` are what admission kept. */
  static of(layout: Layout, values: DataView, providers: readonly AdmittedProvider[]): Planned | undefined {
    const placing = values.byteLength <= nowhere * valueBytes && place(layout, providers);
    if (!placing) return undefined;
    const plan = new SlotPlan(
      placing,
      new ColumnMap(providers, (signal) => placing.used.has(signal)),
      values,
    );
    const admitted = plan.admit(values);
    return admitted && { plan, values: admitted };
  }

  /** Nothing if admission might make something else of these values than of the plan's own. */
  admit(values: DataView): Planned["values"] | undefined {
    const map = this.#map;
    if (values.byteLength !== this.#slots * valueBytes || !passesGuards(values, this.#guarded))
      return undefined;
    room.load(values, this.#sources);
    let end = 2 * map.rows;
    if (room.gather(0, end, limits.durationMs) < 0) return undefined;
    let kept = 0;
    for (const { signal, max } of allKnown) {
      if (map.startOf(signal) === undefined) continue;
      const start = end;
      end += map.rowsOf(signal);
      const sent = room.gather(start, end, max);
      if (sent < 0) return undefined;
      kept += sent;
    }
    return { kept, map, sent: room.cells.subarray(0, end) };
  }
}

/** Readiness must stay as it is, since it bears on the rest of admission. One that is neither 0 nor 1 fails at once. */
function guardFor(value: number, known: Known | undefined): Guard {
  if (Number.isNaN(value)) return absent;
  if (known?.spec.binary) return value === 1 ? one : zero;
  return known?.valid ?? present;
}
