import { type AdmittedProvider, clip, type EventKind, printable, quote } from "@gridsig/contract";
import type { Standing, Step, Transition } from "./record.ts";

export type ProviderStatus = Pick<AdmittedProvider, "name" | "reason" | "message">;

export type Finding =
  | { readonly type: "live"; readonly windowMs: number; readonly providers: readonly ProviderStatus[] }
  | { readonly type: "silent" }
  /** Nothing has come from the site since this hub began to listen. */
  | { readonly type: "unheard"; readonly forMs: number }
  | { readonly type: "refusing"; readonly reason: string; readonly example: string }
  | { readonly type: "refusingOnly"; readonly reasons: readonly string[] }
  | { readonly type: "dropped" };

/** What a hub saw of a site. Whether it is news depends on the standing that it is held against. */
export interface Observation {
  readonly site: string;
  readonly time: string;
  /** The agents that this hub had followed by then, as in a standing. */
  readonly agents: Standing["agents"];
  readonly finding: Finding;
}

type Change = Pick<Transition, "provider" | "from" | "to" | "message"> & {
  readonly kind: EventKind;
  readonly sets: Partial<Standing>;
};

const messageCharacters = 300;

/** The first event that an observation adds to a standing, if it adds any. */
export function nextStep(standing: Standing, observation: Observation): Step | undefined {
  if (isOvertaken(standing, observation)) return undefined;
  const change = nextChange(standing, observation);
  if (!change) return undefined;
  const { site, time, agents, finding } = observation;
  const { sets, message, ...fields } = change;
  // A hand-over must not be swallowed by an event that does not tell of it.
  const sameAgent = agents.length > 0 && agents[0]?.agentId === standing.agents[0]?.agentId;
  return {
    event: { time, site, ...fields, message: clip(printable(message), messageCharacters) },
    standing: {
      ...standing,
      ...(sameAgent && { agents }),
      ...(finding.type === "live" && { windowMs: finding.windowMs }),
      ...sets,
    },
  };
}

/** Whether another hub has recorded the site as of a later snapshot. */
function isOvertaken(standing: Standing, { agents: [seen], finding }: Observation): boolean {
  const known = standing.agents.find(({ agentId }) => agentId === seen?.agentId);
  if (!seen || !known || finding.type === "dropped") return false;
  const over = known !== standing.agents[0] || (standing.presence === "silent" && finding.type === "live");
  return over ? seen.seq <= known.seq : seen.seq < known.seq;
}

function nextChange(standing: Standing, { finding, agents }: Observation): Change | undefined {
  const { refusals } = standing;
  switch (finding.type) {
    case "live":
      return (
        presenceChange(standing, agents, finding.providers) ?? providerChange(standing, finding.providers)
      );
    case "silent":
      return silence(standing);
    case "unheard":
      return finding.forMs >= standing.windowMs ? silence(standing) : undefined;
    case "refusing": {
      const { reason: to, example } = finding;
      if (refusals.includes(to)) return undefined;
      return { kind: "refusals_started", to, message: example, sets: { refusals: [...refusals, to] } };
    }
    case "refusingOnly": {
      const from = refusals.find((reason) => !finding.reasons.includes(reason));
      if (from === undefined) return undefined;
      const sets = { refusals: refusals.filter((reason) => reason !== from) };
      return { kind: "refusals_ended", from, message: `nothing more is refused as ${from}`, sets };
    }
    case "dropped":
      return {
        kind: "events_dropped",
        message: "the site changed faster than could be recorded; the next events give the net change",
        sets: {},
      };
  }
}

function silence({ presence, windowMs }: Standing): Change | undefined {
  if (presence !== "live") return undefined;
  return {
    kind: "site_silent",
    message: `no snapshot for ${windowMs / 1000} s`,
    sets: { presence: "silent" },
  };
}

function presenceChange(
  standing: Standing,
  agents: Standing["agents"],
  providers: readonly ProviderStatus[],
): Change | undefined {
  const [from, to] = [standing.agents[0]?.agentId, agents[0]?.agentId];
  if (standing.presence !== "live") {
    const message = `publishing ${providers.length} provider${providers.length === 1 ? "" : "s"}`;
    // A new site's providers come with it, and are not each an event.
    const first = standing.presence === "unheard" && {
      providers: providers.map(({ name, reason }): [string, string] => [name, reason]),
    };
    const handOver = from !== undefined && from !== to && { from, to };
    return { kind: "site_live", ...handOver, message, sets: { presence: "live", agents, ...first } };
  }
  if (from === to) return undefined;
  const message = `agent ${quote(to)} took over from ${quote(from)}`;
  return { kind: "agent_changed", from, to, message, sets: { agents } };
}

function providerChange(standing: Standing, providers: readonly ProviderStatus[]): Change | undefined {
  const reasons = new Map(standing.providers);
  for (const { name: provider, reason: to, message } of providers) {
    const from = reasons.get(provider);
    if (from === undefined || from === to) continue;
    const sets = { providers: [...reasons.set(provider, to)] };
    return { kind: "provider_changed", provider, from, to, message: message || `now ${to}`, sets };
  }
  // Removals come before additions, so that a standing never lists more providers than a snapshot may.
  const listed = new Set(providers.map(({ name }) => name));
  for (const [provider, from] of reasons) {
    if (listed.has(provider)) continue;
    reasons.delete(provider);
    const sets = { providers: [...reasons] };
    return { kind: "provider_removed", provider, from, message: "no longer listed", sets };
  }
  const added = providers.find(({ name }) => !reasons.has(name));
  if (!added) return undefined;
  const { name: provider, reason: to, message } = added;
  const sets = { providers: [...reasons.set(provider, to)] };
  return { kind: "provider_added", provider, to, message: message || `listed as ${to}`, sets };
}
