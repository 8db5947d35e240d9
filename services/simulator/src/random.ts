/** Uniform in [0, 1). */
export type Random = () => number;

/** A Weyl sequence through MurmurHash3's finaliser, so that neighbouring seeds give unrelated runs. */
export function seededRandom(seed: number): Random {
  let state = seed | 0;
  return () => {
    state = (state + 0x9e3779b9) | 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  };
}

/** Both ends included. */
export type Range = readonly [least: number, most: number];

export function integerIn([least, most]: Range, random: Random): number {
  return least + Math.floor(random() * (most - least + 1));
}
