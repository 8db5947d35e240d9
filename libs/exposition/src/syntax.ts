// Scanners over one line's bytes. Each takes the position where a token starts and the line's end,
// and returns the position after the token, or `invalid`.

export const invalid = -1;

const ascii = (character: string): number => character.charCodeAt(0);
export const lineFeed = ascii("\n");
export const hash = ascii("#");
export const openBrace = ascii("{");
export const closeBrace = ascii("}");
export const quote = ascii('"');
const backslash = ascii("\\");
export const comma = ascii(",");
export const equals = ascii("=");
export const dot = ascii(".");

export function byteClass(pattern: RegExp): Uint8Array {
  return Uint8Array.from({ length: 256 }, (_, byte) => Number(pattern.test(String.fromCharCode(byte))));
}

const blank = byteClass(/[ \t\r]/);
export const digit = byteClass(/\d/);
export const sign = byteClass(/[+-]/);
export const exponent = byteClass(/e/i);
export const nameByte = byteClass(/[\w:]/);

function is(kind: Uint8Array, bytes: Buffer, at: number, end: number): boolean {
  return at < end && kind[bytes[at] ?? 0] === 1;
}

function skip(kind: Uint8Array, bytes: Buffer, start: number, end: number): number {
  let at = start;
  while (is(kind, bytes, at, end)) at++;
  return at;
}

export function skipBlanks(bytes: Buffer, start: number, end: number): number {
  return skip(blank, bytes, start, end);
}

export function scanName(bytes: Buffer, start: number, end: number): number {
  const after = skip(nameByte, bytes, start, end);
  return after === start || is(digit, bytes, start, end) ? invalid : after;
}

/** Scans a string from its opening quote to past its closing one. */
function scanQuoted(bytes: Buffer, start: number, end: number): number {
  if (start >= end || bytes[start] !== quote) return invalid;
  let at = start + 1;
  while (at < end && bytes[at] !== quote) at += bytes[at] === backslash ? 2 : 1;
  return at < end ? at + 1 : invalid;
}

/** The text that lies between quotes. */
export function unquoted(bytes: Buffer, start: number, end: number): string {
  return bytes.toString("utf8", start, end).replace(/\\["\\n]/g, unescaped);
}

const unescaped = (sequence: string): string => (sequence === "\\n" ? "\n" : sequence.charAt(1));

/** Its positions leave the quotes out. */
export interface LabelVisitor {
  label?(nameStart: number, nameEnd: number, valueStart: number, valueEnd: number): void;
  /** Prometheus 3 may write the metric's name, quoted, among the labels. Without this method that is invalid. */
  metricName?(start: number, end: number): void;
}

/** Scans from `{` to past its `}`. */
export function scanLabels(bytes: Buffer, start: number, end: number, visit?: LabelVisitor): number {
  let at = skipBlanks(bytes, start + 1, end);
  let named = false;
  while (at < end && bytes[at] !== closeBrace) {
    const quotes = bytes[at] === quote ? 1 : 0;
    const afterName = quotes ? scanQuoted(bytes, at, end) : scanName(bytes, at, end);
    const nameStart = at + quotes;
    const nameEnd = afterName - quotes;
    if (afterName === invalid || nameEnd === nameStart) return invalid;

    at = skipBlanks(bytes, afterName, end);
    if (bytes[at] === equals) {
      const opening = skipBlanks(bytes, at + 1, end);
      at = scanQuoted(bytes, opening, end);
      if (at === invalid) return invalid;
      visit?.label?.(nameStart, nameEnd, opening + 1, at - 1);
    } else {
      if (!quotes || named || !visit?.metricName) return invalid;
      named = true;
      visit.metricName(nameStart, nameEnd);
    }

    at = skipBlanks(bytes, at, end);
    if (bytes[at] === comma) at = skipBlanks(bytes, at + 1, end);
    else if (bytes[at] !== closeBrace) return invalid;
  }
  return at < end ? at + 1 : invalid;
}

/** Accepts a metric's name among the labels, and passes over it. */
export const pastMetricName: LabelVisitor = { metricName: () => {} };

/** The metric's name in a line that starts with `{`. The line need not be whole, or valid after the name. */
export function quotedName(bytes: Buffer, start: number, end: number): string | undefined {
  let name: string | undefined;
  scanLabels(bytes, start, end, {
    metricName(nameStart, nameEnd) {
      name = unquoted(bytes, nameStart, nameEnd);
    },
  });
  return name;
}

export function scanNumber(bytes: Buffer, start: number, end: number): number {
  const first = is(sign, bytes, start, end) ? start + 1 : start;
  const whole = skip(digit, bytes, first, end);
  const after = whole < end && bytes[whole] === dot ? skip(digit, bytes, whole + 1, end) : whole;
  if (whole === first && after <= whole + 1) return scanNonFinite(bytes, first, end);
  if (!is(exponent, bytes, after, end)) return after;
  const power = is(sign, bytes, after + 1, end) ? after + 2 : after + 1;
  return is(digit, bytes, power, end) ? skip(digit, bytes, power, end) : invalid;
}

function scanNonFinite(bytes: Buffer, start: number, end: number): number {
  const after = skip(nameByte, bytes, start, end);
  return /^(nan|inf|infinity)$/i.test(bytes.toString("latin1", start, after)) ? after : invalid;
}

/** Whether what follows a value is at most a timestamp and an exemplar. */
export function isValidTail(bytes: Buffer, start: number, end: number): boolean {
  let at = skipBlanks(bytes, start, end);
  if (at === end) return true;
  if (at === start) return false;
  if (bytes[at] === hash) return true;
  at = scanNumber(bytes, at, end);
  if (at === invalid) return false;
  at = skipBlanks(bytes, at, end);
  return at === end || bytes[at] === hash;
}

/** A sample's value or a bucket's `le`. Anything that is not a number gives NaN. */
export function parseValue(text: string): number {
  const value = text === "" ? Number.NaN : Number(text);
  if (!Number.isNaN(value) || !/^[+-]?inf(inity)?$/i.test(text)) return value;
  return text.startsWith("-") ? -Infinity : Infinity;
}
