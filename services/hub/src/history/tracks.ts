import type { HeldProvider } from "@gridsig/fleet";
import { Departed } from "./departed.ts";
import { Ring, spanMs } from "./ring.ts";
import { Track } from "./track.ts";

/** Each divides the next, so steps merge whole. */
const stepsMs = [10, 20, 60, 120, 600, 1200, 3600].map((seconds) => seconds * 1000);
export const finestStepMs = Math.min(...stepsMs);
/** A generous allowance for the heap objects around a track's cells. */
const trackBytes = 640;
const departedShare = 1 / 8;
/** Steps turn finer only with room to spare, so that a fleet at the edge does not go back and forth. */
const refineBelow = 0.8;

const bytesOf = (track: Track | undefined): number => (track ? trackBytes + track.ring.bytes : 0);

/**
 * Every site's track, within a budget that decides the length of a step. When that changes, each track is converted
 * as it is next needed, since converting all at once would hold up admission.
 */
export class Tracks {
  readonly departed: Departed;
  readonly #budgetBytes: number;
  readonly #bySite = new Map<string, Track>();
  #stepMs = finestStepMs;
  /** What was recorded before `until` is known only to this longer step. */
  #coarse = { stepMs: 0, until: 0 };
  #rows = 0;
  #bytes = 0;

  constructor(budgetBytes: number) {
    this.departed = new Departed(budgetBytes * departedShare);
    this.#budgetBytes = budgetBytes * (1 - departedShare);
  }

  get bytes(): number {
    return this.#bytes + this.departed.bytes;
  }

  get stepMs(): number {
    return this.#stepMs;
  }

  /** The shortest step that is true of all that was recorded since then. */
  stepMsSince(time: number): number {
    return time < this.#coarse.until ? Math.max(this.#coarse.stepMs, this.#stepMs) : this.#stepMs;
  }

  get(site: string): Track | undefined {
    return this.#bySite.get(site);
  }

  /** The site's track, with these rows and the present step. Nothing if even the longest step leaves no room. */
  fit(site: string, providers: readonly HeldProvider[], time: number): Track | undefined {
    const last = this.#bySite.get(site);
    if (last?.providers === providers && last.ring.stepMs === this.#stepMs) return last;
    this.#remove(site);
    last?.advance(time);
    const track = this.#allocate(providers, time);
    track?.inherit(last, (name) => this.departed.take(site, name));
    if (track) this.#add(site, track);
    if (last && last.providers !== providers) this.#keepDeparted(site, last, providers, time);
    return track;
  }

  /** Gives back what time, or a fleet that has shrunk, has freed. */
  tidy(time: number): void {
    this.departed.expire(time);
    const stepMs = this.#finestWithin(this.#budgetBytes * refineBelow, this.#bySite.size, this.#rows);
    if (stepMs === undefined || stepMs >= this.#stepMs) return;
    const coarseMs = this.stepMsSince(time - spanMs);
    this.#coarse = { stepMs: coarseMs, until: (Math.floor(time / coarseMs) + 1) * coarseMs };
    this.#stepMs = stepMs;
  }

  #allocate(providers: readonly HeldProvider[], time: number): Track | undefined {
    const rows = providers.length;
    const stepMs = this.#finestWithin(this.#budgetBytes, this.#bySite.size + 1, this.#rows + rows);
    if (rows === 0 || stepMs === undefined) return undefined;
    this.#stepMs = Math.max(this.#stepMs, stepMs);
    this.#free(trackBytes + Ring.bytesOf(rows, this.#stepMs), time);
    return new Track(providers, this.#stepMs, time);
  }

  /** Converts just enough of the tracks that still have a shorter step. */
  #free(bytes: number, time: number): void {
    for (const [site, last] of this.#bySite) {
      if (this.#bytes + bytes <= this.#budgetBytes) return;
      if (last.ring.stepMs >= this.#stepMs) continue;
      const track = new Track(last.providers, this.#stepMs, time);
      track.inherit(last, () => undefined);
      this.#remove(site);
      this.#add(site, track);
    }
  }

  #keepDeparted(site: string, last: Track, listed: readonly HeldProvider[], time: number): void {
    for (const [row, held] of last.providers.entries()) {
      if (!listed.some(({ name }) => name === held.name))
        this.departed.add(site, held, { ring: last.ring, row }, time);
    }
  }

  #finestWithin(bytes: number, tracks: number, rows: number): number | undefined {
    return stepsMs.find((stepMs) => tracks * trackBytes + Ring.bytesOf(rows, stepMs) <= bytes);
  }

  #add(site: string, track: Track): void {
    this.#bySite.set(site, track);
    this.#rows += track.ring.rows;
    this.#bytes += bytesOf(track);
  }

  #remove(site: string): void {
    const track = this.#bySite.get(site);
    this.#bySite.delete(site);
    this.#rows -= track?.ring.rows ?? 0;
    this.#bytes -= bytesOf(track);
  }
}
