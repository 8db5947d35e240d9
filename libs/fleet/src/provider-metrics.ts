import {
  type Model,
  type ModelSignalName,
  modelSignalNames,
  modelSignals,
  type ProviderSignals,
  providerSignalNames,
  providerSignals,
} from "@gridsig/contract";
import { escapeLabelValue, familyHeader, formatValue } from "@gridsig/exposition";
import { family, ownFamily } from "@gridsig/runtime/http";
import type { Fleet, HeldProvider, HeldSite, Moment } from "./fleet.ts";
import { isFresh, liveSnapshot, standingSignals } from "./freshness.ts";

interface Row {
  /** Without braces, so that a family can add a label. */
  readonly labels: string;
  readonly held: HeldProvider;
  readonly draining: boolean;
  readonly signals: ProviderSignals;
  readonly models: readonly Model[];
}

/** Model counters by family: a summary's `_sum` and `_count` share one. */
const modelFamilies = new Map<string, [ModelSignalName, ...ModelSignalName[]]>();
for (const name of modelSignalNames) {
  const familyName = modelSignals[name].type === "summary" ? name.replace(/_(sum|count)$/, "") : name;
  const earlier = modelFamilies.get(familyName);
  modelFamilies.set(familyName, earlier ? [...earlier, name] : [name]);
}

/** Every provider series of the live sites as they stood at one moment, in pieces of a site and a family. */
export function* providerMetrics(fleet: Fleet): Generator<string> {
  const moment = fleet.moment();
  const sites = fleet.sites().map((site) => rowsOf(site, moment));
  function* each(render: (row: Row) => string): Generator<string> {
    for (const rows of sites) {
      let text = "";
      for (const row of rows) text += render(row);
      yield text;
    }
  }

  for (const name of providerSignalNames) {
    const { type, help, relayed } = providerSignals[name];
    if (relayed) continue;
    yield* family(
      familyHeader(name, type, help),
      each(({ labels, signals }) => line(name, labels, signals[name])),
    );
  }
  for (const [familyName, names] of modelFamilies) {
    const { type, help } = modelSignals[names[0]];
    yield* family(
      familyHeader(familyName, type, help),
      each((row) => modelLines(row, names)),
    );
  }

  yield* ownFamily(
    "grid_provider_status",
    each(({ labels, held }) => line("grid_provider_status", `${labels},reason="${held.admitted.reason}"`, 1)),
  );
  yield* ownFamily(
    "grid_provider_info",
    each(({ labels, held }) =>
      line("grid_provider_info", `${labels},engine="${held.admitted.engine ?? "other"}"`, 1),
    ),
  );
  yield* ownFamily(
    "grid_provider_draining",
    each(({ labels, draining }) => line("grid_provider_draining", labels, Number(draining))),
  );
  const readingTime = "grid_provider_reading_timestamp_seconds";
  yield* ownFamily(
    readingTime,
    each(({ labels, held }) => line(readingTime, labels, moment.epochMsOf(held.readAt) / 1000)),
  );
}

function rowsOf(site: HeldSite, { now, policy }: Moment): Row[] {
  const snapshot = liveSnapshot(site, now);
  if (!snapshot) return [];
  // Sites, providers, reasons and engines are admitted as plain words, so they need no escaping.
  return snapshot.providers.map((held) => ({
    labels: `grid_site="${site.name}",grid_provider="${held.admitted.name}"`,
    held,
    draining: held.admitted.draining || policy.drains(site.name, held.admitted.name),
    signals: standingSignals(held, snapshot, now),
    models: isFresh(held, snapshot, now) ? held.admitted.models : [],
  }));
}

function modelLines({ labels, models }: Row, names: readonly ModelSignalName[]): string {
  let text = "";
  for (const model of models) {
    const modelLabels = `${labels},model="${escapeLabelValue(model.name)}"`;
    for (const name of names) text += line(name, modelLabels, model.signals[name]);
  }
  return text;
}

function line(name: string, labels: string, value: number | undefined): string {
  return value === undefined ? "" : `${name}{${labels}} ${formatValue(value)}\n`;
}
