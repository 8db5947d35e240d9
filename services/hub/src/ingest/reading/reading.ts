import type { AdmittedProvider, AdmittedSnapshot } from "@gridsig/contract";
import type { Planned } from "./slot-plan.ts";

/** An admitted snapshot, less its providers. */
export interface Summary extends Omit<AdmittedSnapshot, "providers"> {
  readonly hasReadyProvider: boolean;
  /** Its providers' names, to compare with another agent's. */
  readonly listing: string;
}

/** It holds until the next message is read, of any site. */
export interface Reading {
  readonly summary: Summary;
  /** Two snapshots with the same plan differ only in their values. */
  readonly planned?: Planned | undefined;
  /** Costs an admission where the layout was known, so it is asked for only if the fleet lacks them. */
  providers(): readonly AdmittedProvider[];
}

export function readingOf(admitted: AdmittedSnapshot, planned?: Planned): Reading {
  const { providers } = admitted;
  // Field by field: V8 gives each copy of an object's rest a shape of its own, which slows all who read it.
  const summary = {
    site: admitted.site,
    agentId: admitted.agentId,
    seq: admitted.seq,
    intervalMs: admitted.intervalMs,
    uptimeMs: admitted.uptimeMs,
    agentVersion: admitted.agentVersion,
    leaving: admitted.leaving,
    kept: admitted.kept,
    refused: admitted.refused,
    refusedParts: admitted.refusedParts,
    hasReadyProvider: providers.some(({ signals }) => signals.grid_provider_ready === 1),
    listing: providers.map(({ name }) => name).join(),
  };
  return { summary, planned, providers: () => providers };
}
