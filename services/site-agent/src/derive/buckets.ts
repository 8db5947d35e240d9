import { parseValue } from "@gridsig/exposition";
import type { Distribution } from "../dialects/series.ts";

/** Observations by the upper bound of the one bucket they fell in. Unlike `le` rows, any two layouts add up. */
export type Buckets = Map<number, number>;

const maxBounds = 512;

/** Nothing for a histogram with no observations, or with more bounds than any engine has. */
export function bucketsOf({ buckets: rows, count }: Distribution): Buckets {
  const merged: Buckets = new Map();
  if (!rows.some((row) => row.value > 0)) return merged;

  const histograms = new Map<string, Buckets>();
  for (const { key, labels, value } of rows) {
    const bound = parseValue(labels.le ?? "");
    if (!(bound >= 0)) continue;
    const cumulative = histograms.get(key);
    if (cumulative) cumulative.set(bound, value);
    else histograms.set(key, new Map([[bound, value]]));
  }
  for (const { key, value } of count) {
    const cumulative = histograms.get(key);
    if (cumulative && !cumulative.has(Infinity)) cumulative.set(Infinity, value);
  }
  for (const cumulative of histograms.values()) {
    let below = 0;
    for (const bound of boundsOf(cumulative)) {
      const upTo = cumulative.get(bound) ?? 0;
      merged.set(bound, (merged.get(bound) ?? 0) + Math.max(0, upTo - below));
      below = Math.max(below, upTo);
    }
  }
  return merged.size > maxBounds ? new Map() : merged;
}

export function observations(buckets: Buckets): number {
  let sum = 0;
  for (const count of buckets.values()) sum += count;
  return sum;
}

/** Interpolates within the bucket that holds the rank. Past the last finite bound, that bound is all we know. */
export function quantile(buckets: Buckets, share: number): number | undefined {
  let rank = share * observations(buckets);
  let lower: number | undefined;
  for (const upper of boundsOf(buckets)) {
    if (upper === Infinity) break;
    const count = buckets.get(upper) ?? 0;
    if (count > 0 && rank <= count) return (lower ?? 0) + (upper - (lower ?? 0)) * (rank / count);
    rank -= count;
    lower = upper;
  }
  return lower;
}

/** In ascending order. */
function boundsOf(buckets: Buckets): number[] {
  const bounds = [...buckets.keys()];
  // Engines write them in order, and a sort copies even then.
  const isSorted = bounds.every((bound, index) => index === 0 || bound > (bounds[index - 1] ?? 0));
  return isSorted ? bounds : bounds.sort((a, b) => a - b);
}
