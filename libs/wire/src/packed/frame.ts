import { encode, Tokenizer, Type } from "cborg";

/** A packed message's parts. The first four are unchecked, and the last two are views of the message. */
export interface Frame {
  readonly site: unknown;
  readonly agentId: unknown;
  readonly seq: unknown;
  readonly uptimeMs: unknown;
  readonly layout: Uint8Array;
  readonly values: DataView;
}

export const valueBytes: number = Float64Array.BYTES_PER_ELEMENT;

const version = 1;
const elements = 7;
/** RFC 8746 marks a byte string as an array of bytes with this, and some libraries do so unasked. */
const byteArrayTag = 64;
const options = { allowUndefined: true, allowNaN: true, allowInfinity: true, rejectInvalidUtf8: true };

/** The first byte of a CBOR array cannot begin UTF-8. */
export function isPacked(payload: Uint8Array): boolean {
  return (payload[0] ?? 0) >> 5 === Type.array.major;
}

/** Runs for every value of a fleet. A literal is folded into the caller's loop, and a bundled constant is not. */
export function valueAt(values: DataView, slot: number): number {
  return values.getFloat64(slot * 8, true);
}

export function writeFrame({ site, agentId, seq, uptimeMs, layout, values }: Frame): Uint8Array {
  const bytes = new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
  return encode([version, site, agentId, seq, uptimeMs ?? null, layout, bytes]);
}

/** Returns what is wrong, if it is no frame. */
export function readFrame(payload: Uint8Array): Frame | string {
  // Token by token, so that no nesting or tag is ever built. A `Buffer` is sliced without a copy.
  const tokens = new Tokenizer(Buffer.from(payload.buffer, payload.byteOffset, payload.length), options);
  try {
    const length: unknown = tokens.next().value;
    if (scalar(tokens) !== version) return `the packed message is not of version ${version}`;
    if (length !== elements) return `the packed message does not have ${elements} elements`;
    const frame = {
      site: scalar(tokens),
      agentId: scalar(tokens),
      seq: scalar(tokens),
      uptimeMs: absentAsUndefined(scalar(tokens)),
      layout: bytes(tokens),
      values: viewOf(bytes(tokens)),
    };
    return tokens.done() ? frame : "bytes follow the packed message";
  } catch {
    return "the packed message is not a CBOR array of five plain values and two byte strings";
  }
}

function scalar(tokens: Tokenizer): unknown {
  const { type, value } = tokens.next();
  if (!type.terminal || type === Type.bytes) throw new TypeError("not a plain value");
  return value;
}

function bytes(tokens: Tokenizer): Uint8Array {
  const first = tokens.next();
  const { value } = first.type === Type.tag && first.value === byteArrayTag ? tokens.next() : first;
  if (value instanceof Uint8Array) return value;
  throw new TypeError("not a byte string");
}

function absentAsUndefined(value: unknown): unknown {
  return value === null || Number.isNaN(value) ? undefined : value;
}

export function viewOf({ buffer, byteOffset, length }: Uint8Array): DataView {
  return new DataView(buffer, byteOffset, length);
}
