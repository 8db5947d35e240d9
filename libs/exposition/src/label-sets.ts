import { pastMetricName, scanLabels, unquoted } from "./syntax.ts";

export type Labels = Readonly<Record<string, string | undefined>>;

export interface LabelSet {
  readonly labels: Labels;
  /** The same for equal labels, however they are ordered or spaced. A histogram's rows share it: `le` is left out. */
  readonly key: string;
}

// Labels inherit nothing, so any name is safe. With no prototype at all, V8 would make each a hash table.
const nothing: Labels = Object.freeze(Object.create(null));

export const noLabels: LabelSet = { labels: nothing, key: "" };

const maxCacheBytes = 4 * 1024 * 1024;
const entryOverheadBytes = 256;

/**
 * An engine writes the same label text in every scrape, so each is parsed once. A full cache starts
 * again, so give each source its own: a flood of labels then costs only the source that sends it.
 */
export class LabelCache {
  readonly #known = new Map<string, LabelSet>();
  #bytes = 0;

  /** The labels from `{` to `}`, which `scanLabels` has accepted. Its strings are copies, so none pins `bytes`. */
  at(bytes: Buffer, start: number, end: number): LabelSet {
    const text = bytes.toString("latin1", start, end);
    const known = this.#known.get(text);
    if (known) return known;

    if (this.#bytes > maxCacheBytes) {
      this.#known.clear();
      this.#bytes = 0;
    }
    const parsed = parse(bytes, start, end);
    this.#known.set(text, parsed);
    this.#bytes += 3 * text.length + entryOverheadBytes;
    return parsed;
  }
}

function parse(bytes: Buffer, start: number, end: number): LabelSet {
  const labels: Record<string, string> = Object.create(nothing);
  scanLabels(bytes, start, end, {
    ...pastMetricName,
    label(nameStart, nameEnd, valueStart, valueEnd) {
      labels[unquoted(bytes, nameStart, nameEnd)] = unquoted(bytes, valueStart, valueEnd);
    },
  });
  return { labels: Object.freeze(labels), key: keyWithout(labels, "le") };
}

/** A key that rows share when they differ in one label at most. */
export function keyWithout(labels: Labels, ignored: string): string {
  const names = Object.keys(labels).filter((name) => name !== ignored);
  // A quoted name may hold any character, so names are escaped as values are.
  return names.length === 0 ? "" : JSON.stringify(names.sort().map((name) => [name, labels[name]]));
}
