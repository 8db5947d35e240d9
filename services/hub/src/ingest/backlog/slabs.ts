/** Also the largest payload that can wait. It is above the limit of a snapshot. */
export const slabBytes: number = 1024 * 1024;
/** All beyond the least are for newcomers: the more a hub meets at once, the more each has sent by its turn. */
export const slabLimit = { least: 256, most: 1024, sitesPerSlab: 10 } as const;
/** Ordinary batches need no more. */
const usualSlabs = 4;
/** A backlog that shrinks gives its memory to the sites that it brought. */
const mostSpare = 32;
const calmMs = 10_000;

export interface Slab {
  readonly bytes: Uint8Array;
  /** How many of the payloads in it still wait. */
  payloads: number;
}

/**
 * Room for the payloads that wait. Holding on to the socket's own buffers instead would cost a full garbage
 * collection for every 64 MB of them.
 */
export class Slabs {
  readonly #spare: Slab[] = [];
  #limit: number = slabLimit.least;
  #inUse = 0;
  #neededSpareAt = 0;

  expect(sites: number): void {
    this.#limit = Math.min(slabLimit.most, Math.max(slabLimit.least, sites / slabLimit.sitesPerSlab));
  }

  /** Nothing if all are in use. */
  take(now: number): Slab | undefined {
    if (this.#inUse >= this.#limit) return undefined;
    if (this.#inUse >= usualSlabs) this.#neededSpareAt = now;
    else if (now - this.#neededSpareAt > calmMs) this.#spare.splice(0, this.#spare.length - usualSlabs);
    this.#inUse++;
    return this.#spare.pop() ?? { bytes: new Uint8Array(slabBytes), payloads: 0 };
  }

  giveBack(slab: Slab): void {
    this.#inUse--;
    if (this.#spare.length < mostSpare) this.#spare.push(slab);
  }
}
