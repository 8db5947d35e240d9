import { limits } from "../limits.ts";
import { byName, isModelName } from "../names.ts";
import type { Model } from "../snapshot.ts";
import { quote } from "../text.ts";
import { isObject, type JsonObject, object, optional } from "./fields.ts";
import { admitSignals, modelCatalogue } from "./signals.ts";
import type { Fault, Tally } from "./tally.ts";

/** A provider's admitted models, in byte order. */
export function admitModels(
  entries: readonly unknown[],
  provider: string,
  allowed: readonly string[] | undefined,
  tally: Tally,
): Model[] {
  const refuse = (entry: JsonObject, reason: Fault["reason"], why: string): void => {
    const fault: Fault = { reason, example: () => `${provider}: model ${quote(entry.name)} ${why}` };
    const before = tally.refused;
    refuseCounters(entry, provider, fault, tally);
    if (tally.refused === before) tally.refuse(reason, fault.example);
  };

  const valid = new Map<string, { name: string; entry: JsonObject }>();
  for (const entry of entries) {
    if (!isObject(entry)) {
      tally.refuse("model", () => `${provider}: a model is ${quote(entry)}, not an object`);
      continue;
    }
    const { name } = entry;
    if (allowed && typeof name === "string" && !allowed.includes(name)) {
      refuse(entry, "not_allowed", "is not among the site's allowed models");
    } else if (!isModelName(name)) {
      refuse(entry, "model", `needs a name of 1 to ${limits.modelNameBytes} bytes with no control character`);
    } else if (valid.has(name)) {
      refuse(entry, "model", "is listed twice");
    } else {
      valid.set(name, { name, entry });
    }
  }

  const sorted = [...valid.values()].sort(byName);
  for (const { entry } of sorted.splice(limits.modelsPerProvider)) {
    refuse(entry, "model", `is past the first ${limits.modelsPerProvider}`);
  }
  return sorted.map(({ name, entry }) => {
    const offered = optional(entry.signals, object, provider, "a model's signals", tally) ?? {};
    return { name, signals: admitSignals(offered, modelCatalogue, provider, undefined, tally) };
  });
}

export function refuseCounters(model: unknown, provider: string, fault: Fault, tally: Tally): void {
  if (isObject(model) && isObject(model.signals)) {
    admitSignals(model.signals, modelCatalogue, provider, fault, tally);
  }
}
