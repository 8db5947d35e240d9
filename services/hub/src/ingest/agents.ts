import { type AgentView, byteOrder, limits } from "@gridsig/contract";
import { seconds } from "@gridsig/routing";
import { type Arrival, DelayMeter } from "./delay-meter.ts";
import { keepAsNewest } from "./drop-oldest.ts";
import type { Summary } from "./reading/reading.ts";
import { VersionLabels } from "./version-labels.ts";

/** Overwritten by each snapshot: a new one would outlive a young collection, and so cost far more than its size. */
class Agent {
  readonly id: string;
  readonly #meter = new DelayMeter();
  seq = 0;
  version: string | undefined;
  intervalMs = 0;
  leaving = false;
  hasReadyProvider = false;
  listing = "";
  heardAt = 0;
  delayMs = 0;

  constructor(id: string) {
    this.id = id;
  }

  hear(snapshot: Summary, arrival: Arrival): void {
    this.seq = snapshot.seq;
    this.version = snapshot.agentVersion;
    this.intervalMs = snapshot.intervalMs;
    this.leaving = snapshot.leaving;
    this.hasReadyProvider = snapshot.hasReadyProvider;
    this.listing = snapshot.listing;
    this.heardAt = arrival.at;
    this.delayMs = this.#meter.measure(arrival, snapshot.uptimeMs, snapshot.intervalMs);
  }
}

export interface Hearing {
  readonly delayMs: number;
  /** Whether this snapshot is to be applied. */
  readonly followed: boolean;
  /** The agent that was followed until this snapshot, if that was another. */
  readonly tookOverFrom: string | undefined;
}

/** The agents that publish for one site, and which of them the hub follows. */
export class SiteAgents {
  /** In the order last heard. */
  readonly #agents = new Map<string, Agent>();
  readonly #versionLabels = new VersionLabels();
  #followedId: string | undefined;

  lastSeq(agentId: string): number | undefined {
    return this.#agents.get(agentId)?.seq;
  }

  hear(snapshot: Summary, arrival: Arrival): Hearing {
    const agent = this.#agents.get(snapshot.agentId) ?? new Agent(snapshot.agentId);
    agent.hear(snapshot, arrival);
    const { id, delayMs } = agent;
    keepAsNewest(this.#agents, id, agent, limits.agentsPerSite);

    const followed = this.#agents.size === 1 || (this.#best()?.id ?? id) === id;
    const tookOverFrom = followed && this.#followedId !== id ? this.#followedId : undefined;
    if (followed) this.#followedId = id;
    return { delayMs, followed, tookOverFrom };
  }

  isPresent(agentId: string, now: number): boolean {
    return this.#present(now).some(({ id }) => id === agentId);
  }

  count(now: number): number {
    return this.#present(now).length;
  }

  /** Of the agents now publishing, each once, and fit to be a label. */
  versions(now: number): string[] {
    return [...new Set(this.#present(now).map(({ version }) => this.#versionLabels.labelOf(version)))].sort();
  }

  /** Whether agents now publishing list different providers, so that following one loses the other's. */
  disagree(now: number): boolean {
    return this.#agents.size > 1 && new Set(this.#present(now).map(({ listing }) => listing)).size > 1;
  }

  views(now: number): AgentView[] {
    return [...this.#agents.values()]
      .filter((agent) => agent.id === this.#followedId || now - agent.heardAt <= 2 * agent.intervalMs)
      .sort((a, b) => byteOrder(a.id, b.id))
      .map((agent) => ({
        agentId: agent.id,
        agentVersion: agent.version,
        followed: agent.id === this.#followedId,
        leaving: agent.leaving,
        seq: agent.seq,
        intervalSeconds: seconds(agent.intervalMs),
        lastHeardSeconds: seconds(now - agent.heardAt),
        delaySeconds: seconds(agent.delayMs),
      }));
  }

  /** Judged as of the newest sending, so that working through a backlog hands nothing over. */
  #best(): Agent | undefined {
    const asOf = Math.max(...Array.from(this.#agents.values(), sentAt));
    return this.#present(asOf).sort(byPreference)[0];
  }

  #present(asOf: number): Agent[] {
    return [...this.#agents.values()].filter(
      (agent) => !agent.leaving && asOf - sentAt(agent) <= 2 * agent.intervalMs,
    );
  }
}

function sentAt(agent: Agent): number {
  return agent.heardAt - agent.delayMs;
}

function byPreference(a: Agent, b: Agent): number {
  return Number(b.hasReadyProvider) - Number(a.hasReadyProvider) || byteOrder(a.id, b.id);
}
