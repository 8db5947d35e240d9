import { refusedWhole } from "@gridsig/contract";
import type { Codec } from "./codec.ts";

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { fatal: true });

const toBytes = (value: unknown): Uint8Array => encoder.encode(JSON.stringify(value));

export const jsonCodec: Codec = {
  encode: toBytes,
  decode: (payload) => decodeJson(payload, JSON.parse),
};

export function decodeJson(
  payload: Uint8Array,
  parse: (text: string) => unknown,
): ReturnType<Codec["decode"]> {
  try {
    return { ok: true, body: parse(decoder.decode(payload)) };
  } catch {
    return refusedWhole("malformed", "the body is not UTF-8 JSON");
  }
}

/** The size of a part of a snapshot, found by encoding it. */
export function jsonBytes(part: unknown): number {
  return toBytes(part).length;
}

const longestEscape = "\\u0000".length;
const longestNumber = "-0.0000012345678901234567".length;

/** Never less than `jsonBytes`, and found without encoding. Keys must be plain ASCII, as admitted ones are. */
export function jsonBytesAtMost(part: unknown): number {
  if (typeof part === "string") return longestEscape * part.length + '""'.length;
  if (typeof part !== "object" || part === null) return longestNumber;
  let bytes = "{}".length;
  for (const key in part) bytes += key.length + '"":,'.length + jsonBytesAtMost(Reflect.get(part, key));
  return bytes;
}
