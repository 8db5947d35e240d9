import { historySignalNames, providerSignalNames } from "@gridsig/contract";
import { type Columns, fixed, type HeldProvider, type HeldSnapshot, signalNumber } from "@gridsig/fleet";
import { hasExpired } from "@gridsig/routing";
import { readiness } from "./cell.ts";
import { Ring, readyColumn } from "./ring.ts";

/** The number of each column's signal in the fleet. */
const sources = historySignalNames.map((name) => providerSignalNames.indexOf(name));

const { ready } = signalNumber;

/** Where one provider's history is. */
export interface Trace {
  readonly ring: Ring;
  readonly row: number;
}

/** The history of the providers that one site lists. */
export class Track {
  /** The fleet's own list, which names the rows at no cost, and stays the same object until it changes. */
  readonly providers: readonly HeldProvider[];
  readonly ring: Ring;
  /** When the site turns silent, unless it is heard again. */
  #liveUntil = Number.POSITIVE_INFINITY;

  constructor(providers: readonly HeldProvider[], stepMs: number, time: number) {
    this.providers = providers;
    this.ring = new Ring(providers.length, stepMs, time);
  }

  /** Takes over from the site's last track, or from none, with the past of each provider that has one. */
  inherit(last: Track | undefined, pastOf: (provider: string) => Trace | undefined): void {
    if (last) this.#liveUntil = last.#liveUntil;
    for (const [row, { name }] of this.providers.entries()) {
      const isInPlace = last?.providers[row]?.name === name;
      const past = isInPlace ? { ring: last.ring, row } : (last?.traceOf(name) ?? pastOf(name));
      if (past) this.ring.copyRow(row, past.ring, past.row);
    }
  }

  traceOf(provider: string): Trace | undefined {
    const row = this.providers.findIndex(({ name }) => name === provider);
    return row < 0 ? undefined : { ring: this.ring, row };
  }

  /** Moves to the present step. A silence leaves its inner steps empty, so only its two ends need a mark. */
  advance(time: number): number {
    const { ring } = this;
    const step = ring.advance(time);
    if (time <= this.#liveUntil) return step;
    for (const end of [ring.stepOf(this.#liveUntil), step]) {
      if (!ring.holds(end)) continue;
      for (let row = 0; row < ring.rows; row++)
        ring.raise(ring.indexOf(row, end) + readyColumn, readiness.unknown);
    }
    return step;
  }

  /** Runs for each snapshot of a live site. `time` is `now` on the ring's scale. */
  record(snapshot: HeldSnapshot, now: number, time: number): void {
    const { ring } = this;
    const step = this.advance(time);
    const { columns, sentAt, windowMs } = snapshot;
    this.#liveUntil = time + (sentAt + windowMs - now);
    const { cells, map } = columns;
    const [first, stride] = [ring.indexOf(0, step), sources.length];
    const readings = map.fixedCell(fixed.readAt, 0);
    let freshFrom = 0;
    for (let row = 0; row < ring.rows; row++) {
      const fresh = !hasExpired(cells[readings + row] ?? 0, windowMs, now);
      ring.raise(first + row * stride + readyColumn, readinessCell(columns.cell(ready, row), fresh));
      if (fresh) continue;
      this.#recordLoads(columns, step, freshFrom, row);
      freshFrom = row + 1;
    }
    this.#recordLoads(columns, step, freshFrom, ring.rows);
  }

  #recordLoads({ cells, map }: Columns, step: number, fromRow: number, toRow: number): void {
    const first = this.ring.indexOf(fromRow, step);
    for (let column = readyColumn + 1; column < sources.length; column++) {
      const loads = map.startOf(sources[column] ?? 0);
      if (loads !== undefined)
        this.ring.raiseToLoads(first + column, toRow - fromRow, cells, loads + fromRow);
    }
  }
}

function readinessCell(ready: number, fresh: boolean): number {
  if (ready === 0) return readiness.notReady;
  return ready === 1 && fresh ? readiness.ready : readiness.unknown;
}
