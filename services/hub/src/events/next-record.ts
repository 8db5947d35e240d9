import { clip, printable, quote } from "@gridsig/contract";
import { drainDraft } from "./drain-draft.ts";
import { healthDraft } from "./health-draft.ts";
import type { Observation, Verdicts } from "./observation.ts";
import type { EventRecord, RecordDraft, Standing } from "./record.ts";

const messageCharacters = 300;

/** The first record that an observation adds to a standing, if it adds any. */
export function nextRecord(standing: Standing, observation: Observation): EventRecord | undefined {
  if (isOvertaken(standing, observation)) return undefined;
  const draft = draftOf(standing, observation);
  if (!draft) return undefined;
  const { site, time, agents } = observation;
  const { sets, message, ...fields } = draft;
  // A hand-over must not be swallowed by an event that does not tell of it.
  const sameAgent = agents.length > 0 && agents[0]?.agentId === standing.agents[0]?.agentId;
  return {
    event: { time, site, ...fields, message: clip(printable(message), messageCharacters) },
    standing: {
      ...standing,
      ...(sameAgent && { agents }),
      ...(observation.type === "live" && { windowMs: observation.windowMs }),
      ...sets,
    },
  };
}

/** Whether another hub has recorded the site as of a later snapshot. */
function isOvertaken(standing: Standing, observation: Observation): boolean {
  const [seen] = observation.agents;
  const known = standing.agents.find(({ agentId }) => agentId === seen?.agentId);
  if (!seen || !known || observation.type === "dropped") return false;
  const over =
    known !== standing.agents[0] || (standing.presence === "silent" && observation.type === "live");
  return over ? seen.seq <= known.seq : seen.seq < known.seq;
}

function draftOf(standing: Standing, observation: Observation): RecordDraft | undefined {
  const { refusals } = standing;
  switch (observation.type) {
    case "live":
      return (
        presenceDraft(standing, observation.agents, observation.reasons) ??
        providerDraft(standing, observation)
      );
    case "silent":
      return silenceDraft(standing);
    case "unheard":
      return observation.forMs >= standing.windowMs ? silenceDraft(standing) : undefined;
    case "refusing": {
      const { reason: to, example } = observation;
      if (refusals.includes(to)) return undefined;
      return { kind: "refusals_started", to, message: example, sets: { refusals: [...refusals, to] } };
    }
    case "refusingOnly": {
      const from = refusals.find((reason) => !observation.reasons.includes(reason));
      if (from === undefined) return undefined;
      const sets = { refusals: refusals.filter((reason) => reason !== from) };
      return { kind: "refusals_ended", from, message: `nothing more is refused as ${from}`, sets };
    }
    case "health":
      return healthDraft(standing, observation);
    case "drains":
      return drainDraft(standing, observation.site, observation);
    case "dropped":
      return {
        kind: "events_dropped",
        message: "the site changed faster than could be recorded; the next events give the net change",
        sets: {},
      };
  }
}

function silenceDraft({ presence, windowMs }: Standing): RecordDraft | undefined {
  if (presence !== "live") return undefined;
  return {
    kind: "site_silent",
    message: `no snapshot for ${windowMs / 1000} s`,
    sets: { presence: "silent" },
  };
}

function presenceDraft(
  standing: Standing,
  agents: Standing["agents"],
  providers: Standing["providers"],
): RecordDraft | undefined {
  const [from, to] = [standing.agents[0]?.agentId, agents[0]?.agentId];
  if (standing.presence !== "live") {
    const message = `publishing ${providers.size} provider${providers.size === 1 ? "" : "s"}`;
    // A new site's providers come with it, and are not each an event.
    const first = standing.presence === "unheard" && { providers };
    const handOver = from !== undefined && from !== to && { from, to };
    return { kind: "site_live", ...handOver, message, sets: { presence: "live", agents, ...first } };
  }
  if (from === to) return undefined;
  const message = `agent ${quote(to)} took over from ${quote(from)}`;
  return { kind: "agent_changed", from, to, message, sets: { agents } };
}

function providerDraft(
  { providers, health }: Standing,
  { reasons, messages }: Verdicts,
): RecordDraft | undefined {
  if (providers === reasons) return undefined;
  for (const [provider, to] of reasons) {
    const from = providers.get(provider);
    if (from === undefined || from === to) continue;
    const message = messages.get(provider) ?? `now ${to}`;
    const sets = { providers: new Map(providers).set(provider, to) };
    return { kind: "provider_changed", provider, from, to, message, sets };
  }
  // Removals come before additions, so that a standing never lists more providers than a snapshot may.
  for (const [provider, from] of providers) {
    if (reasons.has(provider)) continue;
    const isOther = ([name]: readonly [string, unknown]): boolean => name !== provider;
    const sets = { providers: new Map([...providers].filter(isOther)), health: health?.filter(isOther) };
    return { kind: "provider_removed", provider, from, message: "no longer listed", sets };
  }
  for (const [provider, to] of reasons) {
    if (providers.has(provider)) continue;
    const message = messages.get(provider) ?? `listed as ${to}`;
    const sets = { providers: new Map(providers).set(provider, to) };
    return { kind: "provider_added", provider, to, message, sets };
  }
  return undefined;
}
