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

export function readingOf({ providers, ...rest }: AdmittedSnapshot, planned?: Planned): Reading {
  const summary = {
    ...rest,
    hasReadyProvider: providers.some(({ signals }) => signals.grid_provider_ready === 1),
    listing: providers.map(({ name }) => name).join(),
  };
  return { summary, planned, providers: () => providers };
}
