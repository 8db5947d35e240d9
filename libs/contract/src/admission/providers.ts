import { type Engine, engines, type ProviderSignals } from "../catalogue.ts";
import { limits } from "../limits.ts";
import { baseUrlRule, isBaseUrl, isDnsLabel } from "../names.ts";
import { type ReadinessReason, reasonFor, statusOf } from "../readiness.ts";
import type { Model } from "../snapshot.ts";
import { quote } from "../text.ts";
import { duration, type FieldRule, flag, isObject, type JsonObject, list, optional, text } from "./fields.ts";
import { admitModels, refuseCounters } from "./models.ts";
import { admitSignals, providerCatalogue } from "./signals.ts";
import type { Fault, Tally } from "./tally.ts";

/** What a roster pins for a site. A list that is left out allows everything. */
export interface Pins {
  readonly origins?: readonly string[] | undefined;
  readonly models?: readonly string[] | undefined;
}

export interface AdmittedProvider {
  readonly name: string;
  readonly engine: Engine | "other" | undefined;
  readonly baseUrl: string | undefined;
  readonly ageMs: number;
  readonly reason: ReadinessReason;
  readonly message: string;
  readonly sinceMs: number | undefined;
  readonly draining: boolean;
  readonly signals: ProviderSignals;
  readonly models: readonly Model[];
}

interface Candidate {
  readonly name: string;
  readonly entry: JsonObject;
  readonly signals: JsonObject;
}

const baseUrl: FieldRule<string> = { accepts: isBaseUrl, expected: baseUrlRule, secret: true };

/** A site's admitted providers, in byte order. */
export function admitProviders(entries: readonly unknown[], pins: Pins, tally: Tally): AdmittedProvider[] {
  const seen = new Set<unknown>();
  const candidates: Candidate[] = [];
  for (const entry of entries) {
    if (!isObject(entry)) {
      tally.refuse("provider", () => `a provider is ${quote(entry)}, not an object`);
      continue;
    }
    const { name, signals } = entry;
    if (!isObject(signals)) refuse(entry, "provider", "has no signals object", tally);
    else if (!isDnsLabel(name)) refuse(entry, "provider", "is not named with a DNS-1123 label", tally);
    else if (seen.has(name)) refuse(entry, "provider", "is listed twice", tally);
    else if (!isAllowed(entry.baseUrl, pins)) {
      refuse(
        entry,
        "not_allowed",
        `has the baseUrl ${quote(entry.baseUrl)}, outside the allowed origins`,
        tally,
      );
    } else candidates.push({ name, entry, signals });
    seen.add(name);
  }

  // Names are ASCII and distinct, so this is byte order.
  candidates.sort((a, b) => (a.name < b.name ? -1 : 1));
  for (const { entry } of candidates.splice(limits.providersPerSite)) {
    refuse(entry, "provider_cap", `is past the first ${limits.providersPerSite}`, tally);
  }
  return candidates.map((candidate) => admitProvider(candidate, pins, tally));
}

/** A missing or invalid `baseUrl` passes here: the provider is kept without one, so no gateway can call it. */
function isAllowed(url: unknown, { origins }: Pins): boolean {
  return !origins || !isBaseUrl(url) || origins.includes(new URL(url).origin);
}

function admitProvider(
  { name, entry, signals: offered }: Candidate,
  pins: Pins,
  tally: Tally,
): AdmittedProvider {
  const ageMs = entry.ageMs === undefined ? 0 : optional(entry.ageMs, duration, name, "ageMs", tally);
  let signals: ProviderSignals = {};
  let models: Model[] = [];
  if (ageMs === undefined) {
    refuseAll(entry, name, { reason: "value", example: () => `${name}: a signal of unknown age` }, tally);
  } else {
    signals = admitSignals(offered, providerCatalogue, name, undefined, tally);
    const listed = optional(entry.models, list, name, "models", tally);
    if (listed) models = admitModels(listed, name, pins.models, tally);
  }
  const engine = optional(entry.engine, text, name, "engine", tally);
  const message = optional(entry.message, text, name, "message", tally) ?? "";
  return {
    name,
    engine: engine === undefined ? undefined : (engines.find((known) => known === engine) ?? "other"),
    baseUrl: optional(entry.baseUrl, baseUrl, name, "baseUrl", tally),
    ageMs: ageMs ?? 0,
    reason: reasonFor(
      statusOf(signals.grid_provider_ready),
      optional(entry.reason, text, name, "reason", tally),
    ),
    message: message.slice(0, limits.messageCharacters).toWellFormed(),
    sinceMs: optional(entry.sinceMs, duration, name, "sinceMs", tally),
    draining: optional(entry.draining, flag, name, "draining", tally) ?? false,
    signals,
    models,
  };
}

function refuse(entry: JsonObject, reason: Fault["reason"], why: string, tally: Tally): void {
  const owner = isDnsLabel(entry.name) ? entry.name : quote(entry.name);
  const fault: Fault = { reason, example: () => `provider ${owner} ${why}` };
  const before = tally.refused;
  refuseAll(entry, owner, fault, tally);
  if (tally.refused === before) tally.refuse(reason, fault.example);
}

function refuseAll(entry: JsonObject, owner: string, fault: Fault, tally: Tally): void {
  if (isObject(entry.signals)) admitSignals(entry.signals, providerCatalogue, owner, fault, tally);
  if (!Array.isArray(entry.models)) return;
  for (const model of entry.models) refuseCounters(model, owner, fault, tally);
}
