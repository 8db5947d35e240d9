import { createHash } from "node:crypto";
import { type EventKind, FleetEvent } from "@gridsig/contract";
import { z } from "zod";

const standingSchema = z.object({
  presence: z.enum(["unheard", "live", "silent"]),
  /** The agents last followed, the present one first, each with the newest `seq` known of it. */
  agents: z.array(z.object({ agentId: z.string(), seq: z.number() })),
  windowMs: z.number(),
  /** Each provider's name and readiness reason. */
  providers: z.array(z.tuple([z.string(), z.string()])),
  refusals: z.array(z.string()),
});

export const healthTopics = ["suspicion", "endpoints"] as const;
export type HealthTopic = (typeof healthTopics)[number];
export const notSuspect = "";

/** What the last event on each topic said of a provider. It lies beside `standing`, and a 0.1 hub does not copy it. */
const healthSchema = z.array(
  z.tuple([z.string(), z.object({ suspicion: z.string().optional(), endpoints: z.string().optional() })]),
);

/** Each drained provider, or "" for the whole site, with a digest of the drain's terms. */
const drainMarksSchema = z.array(z.tuple([z.string(), z.string()]));
export type DrainMarks = z.infer<typeof drainMarksSchema>;

/** What the events so far say is drained, by source. Like `health`, it lies beside `standing`. */
const drainsSchema = z.record(
  z.string(),
  z.object({ asOf: z.tuple([z.number(), z.number()]).optional(), marks: drainMarksSchema }),
);

export const maxRecordBytes = 16 * 1024 - 256;

/** A site as its events so far describe it. */
export type Standing = Omit<z.infer<typeof standingSchema>, "providers"> & {
  /** In memory, a pair for each provider would be half of all the objects that a hub holds. */
  readonly providers: ReadonlyMap<string, string>;
  readonly health?: z.infer<typeof healthSchema> | undefined;
  readonly drains?: z.infer<typeof drainsSchema> | undefined;
};

export const unheard: Standing = {
  presence: "unheard",
  agents: [],
  windowMs: 0,
  providers: new Map(),
  refusals: [],
};

const storedSchema = FleetEvent.omit({ id: true }).extend({
  version: z.literal(1),
  /** The stream sequence of the site's record before this one, or 0. */
  previous: z.number(),
  standing: standingSchema,
  health: healthSchema.optional(),
  drains: drainsSchema.optional(),
});

/** An event and the standing that it leaves, so that any hub can carry on from a site's last record. */
export interface EventRecord {
  /** Its id comes from its place in a log. */
  readonly event: Omit<FleetEvent, "id">;
  readonly standing: Standing;
}

export function encodeRecord(record: EventRecord, previous: number): string {
  const { health, drains, ...rest } = record.standing;
  const standing = { ...rest, providers: [...rest.providers] };
  const stored: z.infer<typeof storedSchema> = { version: 1, ...record.event, previous, standing, health };
  const whole = JSON.stringify({ ...stored, drains });
  // A record that the stream refused would hold up all of the site's events.
  return Buffer.byteLength(whole) <= maxRecordBytes ? whole : JSON.stringify(stored);
}

/** Nothing for what is not of this format's version. */
export function decodeRecord(text: string): (EventRecord & { readonly previous: number }) | undefined {
  try {
    const {
      version: _version,
      previous,
      standing,
      health,
      drains,
      ...event
    } = storedSchema.parse(JSON.parse(text));
    return {
      event,
      standing: { ...standing, providers: new Map(standing.providers), health, drains },
      previous,
    };
  } catch {
    return undefined;
  }
}

/** The same on every hub. Hashed, since a header cannot hold every `agentId`. */
export function messageId({ event, standing }: EventRecord, previous: number): string {
  const { site, kind, provider, from, to } = event;
  const [agent] = standing.agents;
  const parts = [agent?.agentId, agent?.seq, kind, provider, from, to, previous];
  return `${site}.${createHash("sha256").update(JSON.stringify(parts)).digest("base64url").slice(0, 22)}`;
}

/** The part of a record that depends on its kind. */
export type RecordDraft = Pick<FleetEvent, "provider" | "from" | "to" | "message"> & {
  readonly kind: EventKind;
  readonly sets: Partial<Standing>;
};
