import type { Labels, Sample } from "@gridsig/exposition";

/** One measurement, by the names that versions of an engine give it. The first that is present counts. */
export interface Series {
  /** A `summary` is a histogram of which only `_sum` and `_count` are read. */
  readonly kind: "gauge" | "counter" | "summary" | "histogram";
  readonly names: readonly string[];
  /** For a counter of which few rows matter: increases are taken of these alone. */
  readonly only?: RowFilter;
}

export const gauge = (...names: string[]): Series => ({ kind: "gauge", names });
export const counter = (...names: string[]): Series => ({ kind: "counter", names });
export const summary = (...names: string[]): Series => ({ kind: "summary", names });
export const histogram = (...names: string[]): Series => ({ kind: "histogram", names });

/** Any program may have it. When it changes, the counters beside it have started over. */
export const processStart = gauge("process_start_time_seconds");

/** Names under a prefix. Python's client turns the colon into an underscore when it writes OpenMetrics. */
export function under(...prefixes: string[]): (...names: string[]) => string[] {
  const starts = prefixes.flatMap((prefix) => [`${prefix}:`, `${prefix}_`]);
  return (...names) => names.flatMap((name) => starts.map((start) => start + name));
}

export type Rows = readonly Sample[];
export type Samples = ReadonlyMap<string, Rows>;
export type RowFilter = (labels: Labels) => boolean;

export interface Distribution {
  readonly sum: Rows;
  readonly count: Rows;
  readonly buckets: Rows;
}

const suffixes = {
  gauge: [""],
  counter: [""],
  summary: ["_sum", "_count"],
  histogram: ["_sum", "_count", "_bucket"],
} as const;

/** The sample names under one of a series' names. They are joined once, since every scrape looks them up. */
export interface Family {
  readonly name: string;
  /** Those that its kind reads. */
  readonly parts: readonly string[];
  readonly sum: string;
  readonly count: string;
  readonly buckets: string;
}

const familiesBySeries = new WeakMap<Series, readonly Family[]>();
const noRows: Rows = [];

export function familiesOf(series: Series): readonly Family[] {
  return familiesBySeries.get(series) ?? joinFamilies(series);
}

function joinFamilies(series: Series): readonly Family[] {
  const families = series.names.map((name) => familyOf(name, series.kind));
  familiesBySeries.set(series, families);
  return families;
}

function familyOf(name: string, kind: Series["kind"]): Family {
  const parts = suffixes[kind].map((end) => name + end);
  return { name, parts, sum: `${name}_sum`, count: `${name}_count`, buckets: `${name}_bucket` };
}

export function sampleNames(series: Series): string[] {
  return familiesOf(series).flatMap(({ parts }) => parts);
}

type Present = Pick<ReadonlySet<string>, "has">;

// These two run hundreds of times for each scrape, so they make no closure.
export function hasAny(present: Present, { parts }: Family): boolean {
  for (const part of parts) if (present.has(part)) return true;
  return false;
}

function familyIn(present: Present, series: Series): Family | undefined {
  for (const family of familiesOf(series)) if (hasAny(present, family)) return family;
  return undefined;
}

/** The name under which a scrape has the series. */
export function nameIn(present: Present, series: Series): string | undefined {
  return familyIn(present, series)?.name;
}

export function rowsOf(samples: Samples, series: Series, keep?: RowFilter): Rows {
  return select(samples, nameIn(samples, series), keep);
}

export function distributionOf(samples: Samples, series: Series, keep?: RowFilter): Distribution {
  const family = familyIn(samples, series);
  return {
    sum: select(samples, family?.sum, keep),
    count: select(samples, family?.count, keep),
    buckets: select(samples, family?.buckets, keep),
  };
}

function select(samples: Samples, name: string | undefined, keep?: RowFilter): Rows {
  const rows = name === undefined ? noRows : (samples.get(name) ?? noRows);
  return keep ? where(rows, keep) : rows;
}

export function where(rows: Rows, keep: RowFilter): Rows {
  return rows.filter((row) => keep(row.labels));
}

/** NaN fails both comparisons. Past 2^53 lie only underflows and sentinels, and adding 1 changes nothing. */
export function inRange(value: number, max = Number.MAX_SAFE_INTEGER): boolean {
  return value >= 0 && value <= max;
}

/** The sum of the rows that are in range; unknown if there are none. */
export function total(rows: Rows): number | undefined {
  let sum: number | undefined;
  for (const { value } of rows) if (inRange(value)) sum = (sum ?? 0) + value;
  return sum;
}

/** The values that are ratios. */
export function ratios(rows: Rows): number[] {
  return rows.map((row) => row.value).filter((value) => inRange(value, 1));
}

/** The largest value of each group, for rows that repeat one measurement. */
export function largestBy(rows: Rows, groupOf: (labels: Labels) => string, max?: number): number[] {
  const largest = new Map<string, number>();
  for (const { labels, value } of rows) {
    if (!inRange(value, max)) continue;
    const group = groupOf(labels);
    largest.set(group, Math.max(value, largest.get(group) ?? 0));
  }
  return [...largest.values()];
}
