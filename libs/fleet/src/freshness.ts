import type { ProviderSignals, SiteState } from "@gridsig/contract";
import type { HeldSite, HeldSnapshot } from "./fleet.ts";
import type { HeldProvider } from "./held-provider.ts";

export function stateOf({ snapshot }: HeldSite, now: number): SiteState {
  if (!snapshot) return "expected";
  return now - snapshot.sentAt <= snapshot.windowMs ? "live" : "silent";
}

export function liveSnapshot(site: HeldSite, now: number): HeldSnapshot | undefined {
  return stateOf(site, now) === "live" ? site.snapshot : undefined;
}

export function isFresh(provider: HeldProvider, snapshot: HeldSnapshot, now: number): boolean {
  return now - provider.readAt <= snapshot.windowMs;
}

/** What stands of a provider of a live site: every signal within the window, and past it only `ready`. */
export function standingSignals(
  provider: HeldProvider,
  snapshot: HeldSnapshot,
  now: number,
): ProviderSignals {
  if (isFresh(provider, snapshot, now)) return provider.signals();
  return provider.ready === undefined ? {} : { grid_provider_ready: provider.ready };
}

/** When the next of a site's readings, or the site itself, passes the window. Nothing once it is silent. */
export function nextExpiry(site: HeldSite, now: number): number | undefined {
  const snapshot = liveSnapshot(site, now);
  if (!snapshot) return undefined;
  let oldest = snapshot.sentAt;
  for (const provider of snapshot.providers) {
    if (provider.readAt < oldest && isFresh(provider, snapshot, now)) oldest = provider.readAt;
  }
  return oldest + snapshot.windowMs;
}
