import { LabelCache, type LabelSet, noLabels } from "./label-sets.ts";
import { PlainLines } from "./plain-lines.ts";
import {
  hash,
  invalid,
  isValidTail,
  lineFeed,
  openBrace,
  parseValue,
  pastMetricName,
  quotedName,
  scanLabels,
  scanName,
  scanNumber,
  skipBlanks,
} from "./syntax.ts";

export const readerLimits = { lineBytes: 64 * 1024, keptSamples: 100_000, seriesPerName: 10_000 } as const;

/** Whole sample names, such as `x_bucket` and `x_sum`. The set must not change once a reader has had it. */
export type Wanted = ReadonlySet<string>;

export interface Sample extends LabelSet {
  readonly value: number;
}

export interface Exposition {
  /** The wanted samples by name, each list in the body's order. */
  readonly samples: ReadonlyMap<string, readonly Sample[]>;
  /** Valid sample lines, wanted or not. */
  readonly sampleLines: number;
  /** Lines that are neither a sample, a comment nor blank. */
  readonly skippedLines: number;
  /** Wanted names that passed a limit. All their samples are left out, since a part would give a wrong sum. */
  readonly overflowed: ReadonlySet<string>;
}

/** Each wanted name by itself. A scrape uses these strings, which need no copy and compare at once. */
type Spellings = ReadonlyMap<string, string>;

const spellingsByWanted = new WeakMap<Wanted, Spellings>();

function spellingsOf(wanted: Wanted): Spellings {
  const spellings = spellingsByWanted.get(wanted) ?? new Map([...wanted].map((name) => [name, name]));
  spellingsByWanted.set(wanted, spellings);
  return spellings;
}

/** Reads Prometheus or OpenMetrics text as it arrives. Unwanted lines are checked, but nothing is built of them. */
export class ExpositionReader {
  readonly #wanted: Spellings | undefined;
  readonly #labels: LabelCache;
  readonly #samples = new Map<string, Sample[]>();
  readonly #seriesCounts = new Map<string, number>();
  readonly #overflowed = new Set<string>();
  #sampleLines = 0;
  #skippedLines = 0;
  #kept = 0;
  #atStart = true;
  #lastName = "";
  /** Copies of the line that the chunks so far left open, cut one byte past the limit. */
  #open: Buffer[] = [];
  #openBytes = 0;

  constructor(wanted?: Wanted, labels: LabelCache = new LabelCache()) {
    this.#labels = labels;
    this.#wanted = wanted && spellingsOf(wanted);
  }

  write(chunk: Uint8Array): void {
    const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength);
    const end = bytes.lastIndexOf(lineFeed) + 1;
    let start = 0;
    if (end > 0 && this.#openBytes > 0) {
      start = bytes.indexOf(lineFeed) + 1;
      this.#hold(bytes.subarray(0, start - 1));
      this.#readOpenLine();
    }
    if (start < end) this.#readLines(bytes.subarray(start, end));
    if (end < bytes.length) this.#hold(bytes.subarray(end));
  }

  end(): Exposition {
    if (this.#openBytes > 0) this.#readOpenLine();
    return {
      samples: this.#samples,
      sampleLines: this.#sampleLines,
      skippedLines: this.#skippedLines,
      overflowed: this.#overflowed,
    };
  }

  #hold(part: Buffer): void {
    const kept = part.subarray(0, readerLimits.lineBytes + 1 - this.#openBytes);
    if (kept.length === 0) return;
    this.#open.push(Buffer.from(kept));
    this.#openBytes += kept.length;
  }

  #readOpenLine(): void {
    const line = Buffer.concat(this.#open);
    this.#open = [];
    this.#openBytes = 0;
    this.#readLine(line, 0, line.length);
  }

  /** Whole lines. A plain one takes a short cut, with the result of `#readLine`. */
  #readLines(bytes: Buffer): void {
    const plain = new PlainLines(bytes);
    /** Of the latest plain line, if it is wanted. */
    let name: string | undefined;
    for (let start = 0, end = 0; start < bytes.length; start = end + 1) {
      end = plain.scan(start);
      if (end !== invalid && !plain.repeatsName) name = this.#wantedAt(bytes, start, plain.nameEnd);
      if (end === invalid || end - start > readerLimits.lineBytes) {
        end = bytes.indexOf(lineFeed, start);
        if (bytes[start] !== hash) this.#readLine(bytes, start, end);
      } else {
        this.#sampleLines++;
        if (name !== undefined && !this.#overflowed.has(name)) {
          const { nameEnd, labelsEnd } = plain;
          const { labels, key } = nameEnd < labelsEnd ? this.#labels.at(bytes, nameEnd, labelsEnd) : noLabels;
          this.#keep(name, { labels, key, value: plain.value(end) });
        }
      }
      this.#atStart = false;
    }
  }

  #wantedAt(bytes: Buffer, start: number, end: number): string | undefined {
    const name = bytes.toString("latin1", start, end);
    return this.#wanted ? this.#wanted.get(name) : name;
  }

  #readLine(bytes: Buffer, lineStart: number, lineEnd: number): void {
    const end = Math.min(lineEnd, lineStart + readerLimits.lineBytes);
    const marked = this.#atStart && hasByteOrderMark(bytes, lineStart);
    this.#atStart = false;
    const start = skipBlanks(bytes, marked ? lineStart + 3 : lineStart, end);
    if (start === end || bytes[start] === hash) return;

    const quoted = bytes[start] === openBrace;
    const name = quoted ? quotedName(bytes, start, end) : this.#nameAt(bytes, start, end);
    if (name === undefined) {
      this.#skippedLines++;
      return;
    }
    if (end < lineEnd) {
      this.#skippedLines++;
      if (this.#wants(name)) this.#drop(name);
    } else if (this.#readSample(name, bytes, quoted ? start : start + name.length, end, quoted)) {
      this.#sampleLines++;
    } else {
      this.#skippedLines++;
    }
  }

  #readSample(name: string, bytes: Buffer, nameEnd: number, end: number, quoted: boolean): boolean {
    const labelsStart = skipBlanks(bytes, nameEnd, end);
    const labelled = labelsStart < end && bytes[labelsStart] === openBrace;
    const labelsEnd = labelled
      ? scanLabels(bytes, labelsStart, end, quoted ? pastMetricName : undefined)
      : labelsStart;
    if (labelsEnd === invalid || labelsEnd === nameEnd) return false;
    const valueStart = skipBlanks(bytes, labelsEnd, end);
    const valueEnd = scanNumber(bytes, valueStart, end);
    if (valueEnd === invalid || !isValidTail(bytes, valueEnd, end)) return false;

    if (this.#wants(name)) {
      const { labels, key } = labelled ? this.#labels.at(bytes, labelsStart, labelsEnd) : noLabels;
      this.#keep(name, { labels, key, value: parseValue(bytes.toString("latin1", valueStart, valueEnd)) });
    }
    return true;
  }

  /** Most lines repeat the name of the line before, and need no new string. */
  #nameAt(bytes: Buffer, start: number, lineEnd: number): string | undefined {
    const end = scanName(bytes, start, lineEnd);
    if (end === invalid) return undefined;
    const last = this.#lastName;
    let same = last.length === end - start;
    for (let index = last.length - 1; same && index >= 0; index--) {
      same = last.charCodeAt(index) === bytes[start + index];
    }
    if (!same) this.#lastName = bytes.toString("latin1", start, end);
    return this.#lastName;
  }

  #wants(name: string): boolean {
    return (this.#wanted?.has(name) ?? true) && !this.#overflowed.has(name);
  }

  #keep(name: string, sample: Sample): void {
    const rows = this.#samples.get(name);
    if (rows) rows.push(sample);
    else this.#samples.set(name, [sample]);
    this.#kept++;
    if (rows && this.#hasTooManySeries(name, rows)) this.#drop(name);
    else if (this.#kept > readerLimits.keptSamples) this.#drop(this.#longestName(name));
  }

  /** Called for each new row. Series are counted only once there are enough rows to pass the limit. */
  #hasTooManySeries(name: string, rows: readonly Sample[]): boolean {
    if (rows.length <= readerLimits.seriesPerName) return false;
    const counted = this.#seriesCounts.get(name);
    let count = counted ?? 0;
    for (let index = counted === undefined ? 0 : rows.length - 1; index < rows.length; index++) {
      // A histogram's buckets follow one another, and are one series.
      if (rows[index]?.key !== rows[index - 1]?.key) count++;
    }
    this.#seriesCounts.set(name, count);
    return count > readerLimits.seriesPerName;
  }

  /** The longest list gives way, so that the few gauges after a flood are still read. */
  #longestName(fallback: string): string {
    // With no filter the names are unbounded, and a search for each line would be quadratic.
    if (!this.#wanted) return fallback;
    return [...this.#samples].reduce((a, b) => (b[1].length > a[1].length ? b : a))[0];
  }

  #drop(name: string): void {
    this.#kept -= this.#samples.get(name)?.length ?? 0;
    this.#samples.delete(name);
    this.#seriesCounts.delete(name);
    this.#overflowed.add(name);
  }
}

function hasByteOrderMark(bytes: Buffer, at: number): boolean {
  return bytes[at] === 0xef && bytes[at + 1] === 0xbb && bytes[at + 2] === 0xbf;
}

export function readExposition(body: Uint8Array | string, wanted?: Wanted): Exposition {
  const reader = new ExpositionReader(wanted);
  reader.write(typeof body === "string" ? Buffer.from(body) : body);
  return reader.end();
}
