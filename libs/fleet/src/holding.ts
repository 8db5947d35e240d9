import type { AdmittedProvider } from "@gridsig/contract";
import { none, type SiteChange } from "./change.ts";
import { ColumnMap, signalNumber } from "./column-map.ts";
import { Columns } from "./columns.ts";
import { HeldProvider } from "./held-provider.ts";

/** A site's providers, and their numbers. */
export interface Holding {
  /** The same object for as long as the same providers are listed. */
  readonly providers: readonly HeldProvider[];
  readonly columns: Columns;
  /** Changes with all but the numbers in `columns`, and with readiness or the place of a number. */
  readonly revision: number;
}

/** Admitted numbers that come apart from their providers, already in columns. */
export interface SiteValues {
  readonly map: ColumnMap;
  /** The cells from the map's `firstSent` on. */
  readonly sent: Float64Array;
}

const { readyEndpoints } = signalNumber;

/** Counted for the process, so that a site that is forgotten and comes back repeats none. */
let revisions = 0;

/** Overwrites `last` with a snapshot, as far as it has room, and says how the two differ. */
export function hold(
  admitted: readonly AdmittedProvider[],
  values: SiteValues | undefined,
  last: Holding | undefined,
): Holding & { readonly change: Omit<SiteChange, "site"> } {
  const before = last?.providers ?? [];
  const same =
    last &&
    admitted.length === before.length &&
    admitted.every(({ name }, row) => name === before[row]?.name);
  let columns = same ? last.columns : new Columns(values?.map ?? ColumnMap.of(admitted));
  const { providers, added, removed } = same
    ? { providers: before, added: none, removed: none }
    : holdersFor(admitted, before, columns);

  const [verdicts, health, models]: [string[], string[], string[]] = [[], [], []];
  let revised = !same;
  let modelRows = 0;
  let newOnes = 0;
  for (const [row, held] of providers.entries()) {
    const provider = admitted[row];
    if (!provider) continue;
    // Those that were added are in the same order.
    const isNew = added[newOnes] === held.name;
    if (isNew) newOnes++;
    const [sameVerdict, sameModels] = [held.hasVerdictOf(provider), held.hasModelsOf(provider)];
    if (!isNew && !sameVerdict) verdicts.push(held.name);
    if (!isNew && !held.hasHealthOf(provider)) health.push(held.name);
    if (!isNew && !sameModels) models.push(held.name);
    // Equal words are left alone, so that the new copies die young.
    if (!sameVerdict || !sameModels || !held.hasDetailsOf(provider)) {
      held.describe(provider);
      revised = true;
    }
    held.firstModelRow = modelRows;
    modelRows += held.models.length;
  }

  if (values ? !values.map.equals(columns.map) : !columns.fill(admitted)) {
    columns = new Columns(values?.map ?? ColumnMap.of(admitted, columns.map));
    if (!values) columns.fill(admitted);
  }
  if (values) columns.take(values.sent);
  if (columns !== last?.columns) for (const [row, held] of providers.entries()) held.moveTo(columns, row);
  const revision = last && !revised && columns === last.columns ? last.revision : ++revisions;
  return { providers, columns, revision, change: { added, removed, verdicts, health, models } };
}

/** Overwrites only the numbers, and names the providers whose count of ready endpoints has changed. */
export function holdValues({ sent }: SiteValues, { providers, columns }: Holding): readonly string[] {
  const { cells, map } = columns;
  const { firstSent, rows } = map;
  const counts = map.startOf(readyEndpoints);
  const changed: string[] = [];
  for (let row = 0; counts !== undefined && row < rows; row++) {
    const was = cells[counts + row] ?? 0;
    const is = sent[counts - firstSent + row] ?? 0;
    if (was !== is && !(Number.isNaN(was) && Number.isNaN(is))) changed.push(providers[row]?.name ?? "");
  }
  columns.take(sent);
  return changed;
}

/** One holder for each admitted provider, in order: the one that held it before, if any. */
function holdersFor(
  admitted: readonly AdmittedProvider[],
  before: readonly HeldProvider[],
  columns: Columns,
): Pick<Holding, "providers"> & Pick<SiteChange, "added" | "removed"> {
  const held = new Map(before.map((provider) => [provider.name, provider]));
  const names = new Set(admitted.map(({ name }) => name));
  return {
    providers: admitted.map(({ name }, row) => held.get(name) ?? new HeldProvider(name, columns, row)),
    added: [...names].filter((name) => !held.has(name)),
    removed: [...held.keys()].filter((name) => !names.has(name)),
  };
}
