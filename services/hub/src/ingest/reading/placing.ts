import type { AdmittedProvider } from "@gridsig/contract";
import type { Layout, Span } from "@gridsig/wire";
import { type Catalogue, type Known, modelCatalogue, providerCatalogue } from "./known-signals.ts";

/** What a list of names names. A name that is not in the catalogue leaves a gap. */
type Listed = readonly (Known | undefined)[];

export interface PlacedSpan {
  readonly firstSlot: number;
  readonly listed: Listed;
  /** Absent if its provider or model was refused. */
  readonly row: number | undefined;
}

/** Which row of the site's columns each provider and model of a layout has. */
export interface Placing {
  readonly spans: readonly PlacedSpan[];
  /** By row. */
  readonly times: readonly { readonly ageSlot: number; readonly sinceSlot: number }[];
  /** The signals that some row has a slot for. */
  readonly used: ReadonlySet<number | undefined>;
}

/** Nothing if a signal is listed twice. `providers` are what admission kept. */
export function place(layout: Layout, providers: readonly AdmittedProvider[]): Placing | undefined {
  const rows = new Map<unknown, { row: number; models: Map<unknown, number> | undefined }>();
  let modelRows = 0;
  for (const [row, { name, models }] of providers.entries()) {
    const numbered = models.map((model): [string, number] => [model.name, modelRows++]);
    rows.set(name, { row, models: numbered.length > 0 ? new Map(numbered) : undefined });
  }

  const [providerLists, modelLists] = [new Lists(providerCatalogue), new Lists(modelCatalogue)];
  const spans: PlacedSpan[] = [];
  const times = new Array<Placing["times"][number]>(providers.length);
  for (const provider of layout.providers) {
    const { row, models } = takeFirst(rows, provider) ?? {};
    if (row !== undefined) times[row] = provider;
    spans.push(providerLists.place(provider, row));
    for (const model of provider.models)
      spans.push(modelLists.place(model, models && takeFirst(models, model)));
  }
  if (providerLists.repeat || modelLists.repeat) return undefined;
  const used = new Set([...providerLists.kept, ...modelLists.kept].flat().map((known) => known?.signal));
  return { spans, times, used };
}

/** Most spans share their list of names with others, so each list is looked up once. */
class Lists {
  /** Whether one names a signal twice. */
  repeat = false;
  readonly kept = new Set<Listed>();
  readonly #catalogue: Catalogue;
  readonly #lookedUp = new Map<readonly string[], Listed>();

  constructor(catalogue: Catalogue) {
    this.#catalogue = catalogue;
  }

  place({ signals, firstSlot }: Span, row: number | undefined): PlacedSpan {
    const listed = this.#lookedUp.get(signals) ?? this.#lookUp(signals);
    if (row !== undefined) this.kept.add(listed);
    return { firstSlot, listed, row };
  }

  #lookUp(signals: readonly string[]): Listed {
    const listed = signals.map((name) => this.#catalogue.get(name));
    const known = listed.filter(Boolean);
    this.repeat ||= new Set(known).size < known.length;
    this.#lookedUp.set(signals, listed);
    return listed;
  }
}

/** Of several entries with one name, admission can keep only the first. */
function takeFirst<Place>(places: Map<unknown, Place>, { entry }: Span): Place | undefined {
  const place = places.get(entry.name);
  places.delete(entry.name);
  return place;
}
