import { suspicionFor, suspicions } from "@gridsig/contract";
import type { Change } from "./lasting.ts";
import type { HealthNews } from "./observation.ts";
import { notSuspect, type RecordDraft, type Standing } from "./record.ts";

type Wording = Omit<RecordDraft, "sets">;

/** The first of the changes that the log lacks. Where it says nothing of a provider, the hub's own memory stands in. */
export function healthDraft(
  standing: Standing,
  { topic, changes, listed }: HealthNews,
): RecordDraft | undefined {
  if (standing.presence !== "live") return undefined;
  const health = new Map(standing.health);
  for (const seen of changes) {
    const { provider, to } = seen;
    const recorded = health.get(provider);
    const from = recorded?.[topic] ?? seen.from;
    const reason = from === to ? undefined : standing.providers.get(provider);
    if (reason === undefined) continue;
    const change = { provider, from, to };
    const wording =
      topic === "suspicion"
        ? suspicionWording(change, reason)
        : endpointsWording(change, listed.get(provider));
    return { ...wording, sets: { health: [...health.set(provider, { ...recorded, [topic]: to })] } };
  }
  return undefined;
}

function suspicionWording({ provider, from, to }: Change, reason: string): Wording {
  if (to === notSuspect) {
    return { kind: "suspicion_ended", provider, from, to: reason, message: `was ${from}, now ${reason}` };
  }
  const message = `${to}. ${suspicions[suspicionFor(to)].when}`;
  return { kind: "suspicion_started", provider, ...(from !== notSuspect && { from }), to, message };
}

function endpointsWording(change: Change, listed: number | undefined): Wording {
  const ready = listed === undefined ? change.to : `${change.to} of ${listed}`;
  return { kind: "endpoints_changed", ...change, message: `${ready} ready, was ${change.from}` };
}
