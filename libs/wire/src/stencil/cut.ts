import { type Envelope, isObject, type JsonObject } from "@gridsig/contract";
import type { Layout, ProviderSpan, Span } from "../packed/layout.ts";

/** What stands in a hole: one number, or the signals of a provider or of a model. */
export const holeKinds = { number: 0, provider: 1, model: 2 } as const;
export type Owner = "provider" | "model";
export type SignalNames = Readonly<Record<Owner, readonly string[]>>;
/** The two numbers that are no provider's have slots before the first. */
export const headSlots = { seq: -2, uptimeMs: -1 } as const;

/** A snapshot's JSON with its numbers cut out. */
export interface Cut {
  readonly text: string;
  /** Three numbers for each hole: its offset in the text's bytes, its kind and its first slot. */
  readonly holes: readonly number[];
  readonly slots: number;
  readonly layout: Layout;
}

/** Those that the snapshot has, then those of `earlier` that it lacks, since signals come and go. */
export function signalNamesOf({ providers }: Envelope, earlier: SignalNames | undefined): SignalNames {
  function namesOf(owners: readonly JsonObject[], before: readonly string[] = []): string[] {
    const names = new Set<string>();
    for (const { signals } of owners) if (isObject(signals)) for (const name in signals) names.add(name);
    return [...new Set([...names, ...before])];
  }
  const listed = entriesOf(providers);
  const models = listed.flatMap((provider) => entriesOf(provider.models));
  return { provider: namesOf(listed, earlier?.provider), model: namesOf(models, earlier?.model) };
}

/** Writes it as `JSON.stringify` would. Nesting that the contract does not know is left out, and so never fits. */
export function cut(snapshot: Envelope, names: SignalNames): Cut {
  const holes: number[] = [];
  const providers: ProviderSpan[] = [];
  let [text, pending, bytes, slots] = ["", "", 0, 0];

  function hole(kind: keyof typeof holeKinds, slot: number): void {
    bytes += Buffer.byteLength(pending);
    text += pending;
    pending = "";
    holes.push(bytes, holeKinds[kind], slot);
  }
  function writeFields(entry: JsonObject, special: Readonly<Record<string, () => void>>): void {
    let opening = "{";
    for (const key in entry) {
      pending += `${opening}${JSON.stringify(key)}:`;
      opening = ",";
      const value = entry[key];
      if (Object.hasOwn(special, key)) special[key]?.();
      else if (value === null || typeof value !== "object") pending += JSON.stringify(value);
    }
    pending += "}";
  }
  function writeList(items: unknown, write: (entry: JsonObject) => void): void {
    pending += "[";
    for (const [index, entry] of entriesOf(items).entries()) {
      if (index > 0) pending += ",";
      write(entry);
    }
    pending += "]";
  }
  function spanOf(entry: JsonObject, owner: Owner): Span {
    const span = { entry, signals: names[owner], firstSlot: slots };
    slots += span.signals.length;
    return span;
  }
  function writeSignals({ firstSlot }: Span, owner: Owner): void {
    pending += "{";
    hole(owner, firstSlot);
  }
  function writeProvider(entry: JsonObject): void {
    const [ageSlot, sinceSlot] = [slots++, slots++];
    const span = spanOf(entry, "provider");
    const models: Span[] = [];
    providers.push({ entry, signals: span.signals, firstSlot: span.firstSlot, ageSlot, sinceSlot, models });
    writeFields(entry, {
      ageMs: () => hole("number", ageSlot),
      sinceMs: () => hole("number", sinceSlot),
      signals: () => writeSignals(span, "provider"),
      models: () =>
        writeList(entry.models, (model) => {
          const modelSpan = spanOf(model, "model");
          models.push(modelSpan);
          writeFields(model, { signals: () => writeSignals(modelSpan, "model") });
        }),
    });
  }

  writeFields(snapshot, {
    seq: () => hole("number", headSlots.seq),
    uptimeMs: () => hole("number", headSlots.uptimeMs),
    providers: () => writeList(snapshot.providers, writeProvider),
  });
  return { text: text + pending, holes, slots, layout: { fields: snapshot, providers } };
}

function entriesOf(list: unknown): JsonObject[] {
  return Array.isArray(list) ? list.filter(isObject) : [];
}
