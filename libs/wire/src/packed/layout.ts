import { isObject, type JsonObject, limits, type Refusal, refusedWhole } from "@gridsig/contract";
import { decodeJson } from "../json.ts";
import { inflate } from "./deflate.ts";
import { type Frame, valueAt, valueBytes } from "./frame.ts";
import { parseLayout } from "./parse-layout.ts";

type Entry = Record<string, unknown>;

/** Which values of a message are the signals of one provider or model. */
export interface Span {
  /** As it was sent. Nothing in it has been checked. */
  readonly entry: Entry;
  readonly signals: readonly string[];
  readonly firstSlot: number;
}

export interface ProviderSpan extends Span {
  readonly ageSlot: number;
  readonly sinceSlot: number;
  readonly models: readonly Span[];
}

export interface Layout {
  readonly fields: JsonObject;
  readonly providers: readonly ProviderSpan[];
}

export type LayoutResult =
  { readonly ok: true; readonly layout: Layout } | { readonly ok: false; readonly refusal: Refusal };

const isEntry = (value: unknown): value is Entry => isObject(value);
const isNameList = (value: unknown): value is string[] =>
  Array.isArray(value) && value.every((name) => typeof name === "string");

/** Inflates a frame's layout, and checks that the frame has a value for each place in it. */
export function readLayout({ layout, values }: Frame): LayoutResult {
  const inflated = inflate(layout);
  if (inflated === "malformed") return refusedWhole(inflated, "the layout is not raw DEFLATE");
  if (inflated === "too_large")
    return refusedWhole(inflated, `the layout inflates past the limit of ${limits.snapshotBytes} bytes`);
  const parsed = decodeJson(inflated, parseLayout);
  if (!parsed.ok || !isObject(parsed.body) || !Array.isArray(parsed.body.providers))
    return refusedWhole("malformed", "the layout is not a UTF-8 JSON object with a list of providers");

  let slots = 0;
  let broken = false;
  function spanOf(entry: Entry): Span {
    const { signals = [] } = entry;
    const span = { entry, signals: isNameList(signals) ? signals : [], firstSlot: slots };
    broken ||= span.signals !== signals;
    slots += span.signals.length;
    return span;
  }
  const providers: ProviderSpan[] = [];
  for (const provider of parsed.body.providers) {
    const [ageSlot, sinceSlot] = [slots++, slots++];
    // A provider that is no object is for admission to refuse.
    if (!isEntry(provider)) continue;
    const { entry, signals, firstSlot } = spanOf(provider);
    const models = Array.isArray(entry.models) ? entry.models.filter(isEntry).map(spanOf) : [];
    providers.push({ entry, signals, firstSlot, ageSlot, sinceSlot, models });
  }
  if (broken) return refusedWhole("malformed", "the layout has signals that are not a list of names");
  if (values.byteLength !== slots * valueBytes)
    return refusedWhole("malformed", `${values.byteLength} bytes of values, for a layout of ${slots} values`);
  return { ok: true, layout: { fields: parsed.body, providers } };
}

/**
 * The snapshot as JSON would have carried it, so that one admission serves both encodings. With `only`, it has
 * just those signals. It is built in the layout's own objects, so each call overwrites the last one's.
 */
export function snapshotOf(layout: Layout, frame: Frame, only?: readonly string[]): JsonObject {
  const { site, agentId, seq, uptimeMs, values } = frame;
  function present(slot: number): number | undefined {
    const value = valueAt(values, slot);
    return Number.isNaN(value) ? undefined : value;
  }
  function all({ signals, firstSlot }: Span): Entry {
    const entries = signals.map((name, index) => [name, present(firstSlot + index)]);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  }
  function some({ signals, firstSlot }: Span, names: readonly string[]): Entry {
    const found: Entry = {};
    for (const name of names) {
      const index = signals.indexOf(name);
      const value = index < 0 ? undefined : present(firstSlot + index);
      if (value !== undefined) found[name] = value;
    }
    return found;
  }
  function fill(span: Span): void {
    if (span.entry.signals !== undefined) span.entry.signals = only ? some(span, only) : all(span);
  }
  for (const provider of layout.providers) {
    provider.entry.ageMs = present(provider.ageSlot);
    provider.entry.sinceMs = present(provider.sinceSlot);
    fill(provider);
    provider.models.forEach(fill);
  }
  return { ...layout.fields, site, agentId, seq, uptimeMs };
}
