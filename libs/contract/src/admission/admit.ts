import { z } from "zod";
import { limits } from "../limits.ts";
import type { Refusal, RefusalReason } from "../refusal-reasons.ts";
import { type Envelope, envelopeSchema } from "../snapshot.ts";
import { quote } from "../text.ts";
import { duration, type FieldRule, flag, isObject, type JsonObject, optional } from "./fields.ts";
import { type AdmittedProvider, admitProviders, type Pins } from "./providers.ts";
import { Tally } from "./tally.ts";

export type EnvelopeResult =
  { readonly ok: true; readonly envelope: Envelope } | { readonly ok: false; readonly refusal: Refusal };

export interface AdmittedSnapshot {
  readonly site: string;
  readonly agentId: string;
  readonly seq: number;
  readonly intervalMs: number;
  readonly uptimeMs: number | undefined;
  readonly agentVersion: string | undefined;
  readonly leaving: boolean;
  readonly providers: readonly AdmittedProvider[];
  /** How many signals and model counters were kept. */
  readonly kept: number;
  readonly refused: readonly Refusal[];
}

const utf8 = new TextDecoder("utf-8", { fatal: true });
/** Interpreted, the schema took a twentieth of a hub's time. Compiled at first use, since a page may not. */
let compiledEnvelope: typeof envelopeSchema | undefined;

const version: FieldRule<string> = {
  accepts: (value): value is string =>
    typeof value === "string" && value.length <= limits.agentVersionCharacters,
  expected: `text of at most ${limits.agentVersionCharacters} characters`,
};

/**
 * The checks on a whole message that need no memory of earlier ones.
 * `site` is the subject's; without it, as for a saved file, the body's own is taken.
 */
export function readEnvelope(payload: Uint8Array, site?: string): EnvelopeResult {
  if (payload.length > limits.snapshotBytes) {
    return refusal("too_large", `${payload.length} bytes, over the limit of ${limits.snapshotBytes}`);
  }
  let body: unknown;
  try {
    body = JSON.parse(utf8.decode(payload));
  } catch {
    return refusal("malformed", "the body is not UTF-8 JSON");
  }
  if (!isObject(body)) return refusal("malformed", `the body is ${quote(body)}, not an object`);
  compiledEnvelope ??= z.compile(envelopeSchema);
  if (!z.validate(compiledEnvelope, body)) return refusal("malformed", envelopeFault(body));
  if (site !== undefined && body.site !== site) {
    return refusal("site_mismatch", `the body names the site ${quote(body.site)}`);
  }
  return { ok: true, envelope: body };
}

function envelopeFault(body: JsonObject): string {
  const issue = envelopeSchema.safeParse(body).error?.issues[0];
  const field = String(issue?.path[0]);
  const found = body[field] === undefined ? "missing" : `${quote(body[field])} (${issue?.message})`;
  return `${field} is ${found}`;
}

/** Keeps what the contract allows of a snapshot, and counts the rest by reason. */
export function admit(envelope: Envelope, pins: Pins = {}): AdmittedSnapshot {
  const tally = new Tally();
  const { site, agentId, seq, intervalMs } = envelope;
  return {
    site,
    agentId,
    seq,
    intervalMs,
    uptimeMs: optional(envelope.uptimeMs, duration, "snapshot", "uptimeMs", tally),
    agentVersion: optional(envelope.agentVersion, version, "snapshot", "agentVersion", tally),
    leaving: optional(envelope.leaving, flag, "snapshot", "leaving", tally) ?? false,
    providers: admitProviders(envelope.providers, pins, tally),
    kept: tally.kept,
    refused: tally.refusals(),
  };
}

function refusal(reason: RefusalReason, example: string): EnvelopeResult {
  return { ok: false, refusal: { reason, count: 1, example } };
}
