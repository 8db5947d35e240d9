import { scanLabels } from "./syntax.ts";

export type Labels = Readonly<Record<string, string | undefined>>;

export interface LabelSet {
  readonly labels: Labels;
  /** The same for equal labels, however they are ordered or spaced. A histogram's rows share it: `le` is left out. */
  readonly key: string;
}

export const noLabels: LabelSet = { labels: Object.freeze(Object.create(null)), key: "" };

// An engine writes the same label text in every scrape, so each is parsed once. When the memo is
// full it starts again, which costs one more parse of each.
const memo = new Map<string, LabelSet>();
const maxMemoBytes = 16 * 1024 * 1024;
const entryOverheadBytes = 256;
let memoBytes = 0;

/** The labels from `{` to `}`, which `scanLabels` has accepted. Its strings are copies, so none pins `bytes`. */
export function labelSetAt(bytes: Buffer, start: number, end: number): LabelSet {
  const text = bytes.toString("latin1", start, end);
  const known = memo.get(text);
  if (known) return known;

  if (memoBytes > maxMemoBytes) {
    memo.clear();
    memoBytes = 0;
  }
  const parsed = parse(bytes, start, end);
  memo.set(text, parsed);
  memoBytes += 3 * text.length + entryOverheadBytes;
  return parsed;
}

function parse(bytes: Buffer, start: number, end: number): LabelSet {
  const labels: Record<string, string> = Object.create(null);
  scanLabels(bytes, start, end, (nameStart, nameEnd, valueStart, valueEnd) => {
    const value = bytes.toString("utf8", valueStart, valueEnd);
    labels[bytes.toString("latin1", nameStart, nameEnd)] = value.replace(/\\["\\n]/g, unescaped);
  });
  return { labels: Object.freeze(labels), key: keyWithout(labels, "le") };
}

const unescaped = (sequence: string): string => (sequence === "\\n" ? "\n" : sequence.charAt(1));

/** A key that rows share when they differ in one label at most. */
export function keyWithout(labels: Labels, ignored: string): string {
  return Object.keys(labels)
    .filter((name) => name !== ignored)
    .sort()
    .map((name) => `${name}=${JSON.stringify(labels[name])}`)
    .join();
}
