import {
  byteClass,
  closeBrace,
  comma,
  digit,
  dot,
  equals,
  exponent,
  invalid,
  lineFeed,
  nameByte,
  openBrace,
  quote,
  sign,
} from "./syntax.ts";

const space = 0x20;
const minus = 0x2d;
const zero = 0x30;
const valueByte = byteClass(/[^"\\\n]/);
/** So many digits make a whole number that a double holds exactly. */
const exactDigits = 15;

/**
 * Scans lines that are written as engines write nearly all: no escape, no timestamp, and one space before the
 * value. The scanners of `syntax.ts` accept each such line too, but take several times as long.
 */
export class PlainLines {
  /** Where the name of the line just scanned ends, and where its labels do. With no labels they are equal. */
  nameEnd = 0;
  labelsEnd = 0;
  /** Whether that line is known to have the name of the one scanned before it. */
  repeatsName = false;

  readonly #bytes: Buffer;
  readonly #words: DataView;
  #start = 0;
  /** The length of that line up to its last label's value. A histogram's buckets differ only after it. */
  #stemBytes = 0;

  /** The bytes must end with a line feed, which stops every scan. */
  constructor(bytes: Buffer) {
    this.#bytes = bytes;
    this.#words = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  /** Returns the position of the line's feed, or `invalid` for a line that is not plain. */
  scan(start: number): number {
    const before = this.#start;
    this.#start = start;
    this.repeatsName = this.#repeatsStem(before, start);
    if (this.repeatsName) {
      this.nameEnd += start - before;
      this.labelsEnd = this.#scanFromValue(start + this.#stemBytes);
    } else {
      this.#stemBytes = 0;
      this.nameEnd = this.#scanName(start);
      const isLabelled = this.nameEnd !== invalid && this.#bytes[this.nameEnd] === openBrace;
      this.labelsEnd = isLabelled ? this.#scanFromValue(this.#scanToValue(this.nameEnd + 1)) : this.nameEnd;
    }
    const end = this.labelsEnd === invalid ? invalid : this.#scanNumber(this.labelsEnd);
    if (end === invalid) this.#stemBytes = 0;
    return end;
  }

  /** The value of the line just scanned, which ends at `end`. */
  value(end: number): number {
    const bytes = this.#bytes;
    const start = this.labelsEnd + 1;
    let whole = 0;
    let scale = 0;
    for (let at = start; at < end; at++) {
      const byte = bytes[at] ?? 0;
      if (byte === dot) {
        scale = 1;
      } else if (digit[byte] === 1 && at - start < exactDigits) {
        whole = whole * 10 + (byte - zero);
        scale *= 10;
      } else {
        return Number(bytes.toString("latin1", start, end));
      }
    }
    // One division of exact numbers rounds as `Number` does.
    return whole / (scale || 1);
  }

  #repeatsStem(before: number, start: number): boolean {
    const words = this.#words;
    const length = this.#stemBytes;
    if (length === 0 || start + length > this.#bytes.length) return false;
    // A stem has five bytes or more, so the last word may overlap the one before it.
    for (let at = 0; at < length - 4; at += 4) {
      if (words.getInt32(before + at, true) !== words.getInt32(start + at, true)) return false;
    }
    return words.getInt32(before + length - 4, true) === words.getInt32(start + length - 4, true);
  }

  #scanName(start: number): number {
    const end = skip(nameByte, this.#bytes, start);
    return end === start || digit[this.#bytes[start] ?? 0] === 1 ? invalid : end;
  }

  /** From a label's name to past its opening quote. */
  #scanToValue(start: number): number {
    const bytes = this.#bytes;
    const end = this.#scanName(start);
    if (end === invalid || bytes[end] !== equals || bytes[end + 1] !== quote) return invalid;
    this.#stemBytes = end + 2 - this.#start;
    return end + 2;
  }

  /** From within a label's value to past the `}`. */
  #scanFromValue(start: number): number {
    const bytes = this.#bytes;
    for (let at = start; at !== invalid; at = this.#scanToValue(at)) {
      at = skip(valueByte, bytes, at);
      if (bytes[at++] !== quote) break;
      const hasComma = bytes[at] === comma;
      if (hasComma) at++;
      if (bytes[at] === closeBrace) return at + 1;
      if (!hasComma) break;
    }
    return invalid;
  }

  /** From the space before the value to the line's feed. */
  #scanNumber(start: number): number {
    const bytes = this.#bytes;
    if (bytes[start] !== space) return invalid;
    let at = skipDigits(bytes, bytes[start + 1] === minus ? start + 2 : start + 1);
    if (at !== invalid && bytes[at] === dot) at = skipDigits(bytes, at + 1);
    if (at !== invalid && exponent[bytes[at] ?? 0] === 1) {
      at = skipDigits(bytes, at + 1 + (sign[bytes[at + 1] ?? 0] ?? 0));
    }
    return at !== invalid && bytes[at] === lineFeed ? at : invalid;
  }
}

function skip(kind: Uint8Array, bytes: Buffer, start: number): number {
  let at = start;
  while (kind[bytes[at] ?? lineFeed] === 1) at++;
  return at;
}

function skipDigits(bytes: Buffer, start: number): number {
  const end = skip(digit, bytes, start);
  return end === start ? invalid : end;
}
