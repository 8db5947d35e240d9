import { type Condition, type ProviderView, type SiteView, statusOf } from "@gridsig/contract";
import type { HeldSite, HeldSnapshot, Moment } from "./fleet.ts";
import { isFresh, standingSignals, stateOf } from "./freshness.ts";
import type { HeldProvider } from "./held-provider.ts";

export function seconds(ms: number): number {
  return Math.round(ms) / 1000;
}

export function siteHead(site: HeldSite, now: number): Omit<SiteView, "providers"> {
  const ageSeconds = site.snapshot ? seconds(now - site.snapshot.sentAt) : null;
  return { name: site.name, state: stateOf(site, now), ageSeconds };
}

/** A site as the API shows it at one moment, with the providers that `keep` picks. */
export function siteView(
  site: HeldSite,
  moment: Moment,
  keep?: (provider: HeldProvider) => boolean,
): SiteView {
  const head = siteHead(site, moment.now);
  const { snapshot } = site;
  const live = head.state === "live";
  if (!snapshot) return { ...head, providers: [] };
  const kept = keep ? snapshot.providers.filter(keep) : snapshot.providers;
  return { ...head, providers: kept.map((held) => providerView(site.name, held, snapshot, live, moment)) };
}

function providerView(
  site: string,
  held: HeldProvider,
  snapshot: HeldSnapshot,
  live: boolean,
  moment: Moment,
): ProviderView {
  const { name, engine, baseUrl, draining, models } = held;
  const ageMs = moment.now - held.readAt;
  const fresh = live && isFresh(held, snapshot, moment.now);
  const signals = live ? standingSignals(held, snapshot, moment.now) : {};
  return {
    name,
    engine,
    baseUrl,
    ageSeconds: seconds(ageMs),
    validForSeconds: fresh ? seconds(snapshot.windowMs - ageMs) : 0,
    ready: signals.grid_provider_ready === undefined ? null : signals.grid_provider_ready === 1,
    draining: draining || moment.policy.drains(site, name),
    placedAt: moment.policy.placedAt(site, name),
    condition: live ? reportedCondition(held, moment) : silentCondition(snapshot, moment),
    signals,
    models: models.map((model) => ({
      name: model.name,
      alias: moment.policy.aliasOf(model.name),
      signals: fresh ? model.signals : {},
    })),
  };
}

function reportedCondition({ ready, reason, message, statusSince }: HeldProvider, moment: Moment): Condition {
  return {
    type: "Ready",
    status: statusOf(ready),
    reason,
    message,
    lastTransitionTime: isoSecond(moment.epochMsOf(statusSince)),
  };
}

function silentCondition({ sentAt, windowMs }: HeldSnapshot, moment: Moment): Condition {
  return {
    type: "Ready",
    status: "Unknown",
    reason: "SiteSilent",
    message: `no snapshot from the site within its window of ${seconds(windowMs)} s`,
    lastTransitionTime: isoSecond(moment.epochMsOf(sentAt + windowMs)),
  };
}

function isoSecond(epochMs: number): string {
  return `${new Date(epochMs).toISOString().slice(0, -".000Z".length)}Z`;
}
