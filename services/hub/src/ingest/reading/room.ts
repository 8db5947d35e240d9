import { limits } from "@gridsig/contract";
import { valueAt, valueBytes } from "@gridsig/wire";
import { modelCatalogue, providerCatalogue } from "./known-signals.ts";

/** The source of a cell that has no slot, and so the number of slots that a plan can have. */
export const nowhere = 0xffff;

const mostCells =
  limits.providersPerSite * (2 + providerCatalogue.size + limits.modelsPerProvider * modelCatalogue.size);

/** Where a snapshot's values are put in columns, since those of its site must not change unless all are admitted. */
export interface Room {
  readonly cells: Float64Array;
  /** `sources` has the slot of each cell. */
  load(values: DataView, sources: Uint16Array): void;
  /** Fills a stretch of cells. Returns how many values were not absent, or -1 if one is out of range. */
  gather(start: number, end: number, max: number): number;
}

/**
 * `gather` runs for every value of a fleet. V8 drops most checks on arrays that are constants of a closure, which
 * saves more than copying into them costs. Those of a module will not do: the bundler makes them variables.
 */
function makeRoom(): Room {
  const cells = new Float64Array(mostCells);
  const slots = new Uint16Array(mostCells);
  const bytes = new Uint8Array((nowhere + 1) * valueBytes);
  const sent = new DataView(bytes.buffer);
  sent.setFloat64(nowhere * valueBytes, Number.NaN, true);
  return {
    cells,
    load(values, sources) {
      bytes.set(new Uint8Array(values.buffer, values.byteOffset, values.byteLength));
      slots.set(sources);
    },
    gather(start, end, max) {
      let absent = 0;
      for (let cell = start; cell < end; cell++) {
        const value = valueAt(sent, slots[cell] ?? 0);
        cells[cell] = value;
        if (value >= 0 && value <= max) continue;
        if (!Number.isNaN(value)) return -1;
        absent++;
      }
      return end - start - absent;
    },
  };
}

export const room: Room = makeRoom();
