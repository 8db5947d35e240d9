import { limits } from "./limits.ts";

export const dnsLabelPattern = /^[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?$/;
export const dnsLabelRule = 'a DNS-1123 label: 1 to 63 of a-z, 0-9 and "-", with no "-" at either end';

export function isDnsLabel(name: unknown): name is string {
  return typeof name === "string" && dnsLabelPattern.test(name);
}

const utf8 = new TextEncoder();
// A lone surrogate has no UTF-8 form, so two such names would become one series.
const controlOrSurrogate = /[\p{Cc}\p{Cs}]/u;

export function isModelName(name: unknown): name is string {
  if (typeof name !== "string" || name === "" || name.length > limits.modelNameBytes) return false;
  if (controlOrSurrogate.test(name)) return false;
  // One UTF-16 unit takes at most three bytes, so short names need no encoding.
  return name.length * 3 <= limits.modelNameBytes || utf8.encode(name).length <= limits.modelNameBytes;
}

// URL parsers disagree about backslashes, spaces and "@", and a gateway must reach the host that we checked.
const plainUrl = /^https?:\/\/[\w.:[\]-]+(?:\/[\w\-.~!$&'()*+,;=:@%/]*)?$/i;
export const baseUrlRule = "an http or https URL with no credentials, query or fragment";

export function isBaseUrl(url: unknown): url is string {
  return (
    typeof url === "string" &&
    url.length <= limits.baseUrlCharacters &&
    plainUrl.test(url) &&
    URL.canParse(url)
  );
}

/** Orders text as its UTF-8 bytes would sort. `<` compares UTF-16 units, which differs past U+D7FF. */
export function byteOrder(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  for (let index = 0; index < shared; index++) {
    if (a.charCodeAt(index) !== b.charCodeAt(index)) {
      return (a.codePointAt(index) ?? 0) - (b.codePointAt(index) ?? 0);
    }
  }
  return a.length - b.length;
}

export function byName(a: { readonly name: string }, b: { readonly name: string }): number {
  return byteOrder(a.name, b.name);
}
