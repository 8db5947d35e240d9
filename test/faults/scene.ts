import { setTimeout } from "node:timers/promises";
import type { SiteDetail } from "@gridsig/contract";
import { expect } from "vitest";
import {
  type AgentOptions,
  connectPublisher,
  getJson,
  Observer,
  onCleanup,
  type Service,
  type ServiceOptions,
  serveClockEngine,
  snapshotOf,
  startAgent,
  startHub,
} from "../kit/index.ts";

export const intervalMs = 500;
export const windowMs: number = 3 * intervalMs + 2000;

export const now = (): number => performance.now();

/** Lets the observers watch for longer than a reading lasts, so that whatever has stopped shows. */
export function outlastWindow(): Promise<void> {
  return setTimeout(windowMs + 1000);
}

export type WatchedHub = Service & { readonly seen: Observer };

export async function watchedHub(options: ServiceOptions, interval = intervalMs): Promise<WatchedHub> {
  const hub = await startHub(options);
  return Object.assign(hub, { seen: new Observer(hub.url, interval) });
}

/** An agent with one provider, whose numbers tell when they were read. */
export async function startSite(site: string, options: Partial<AgentOptions>): Promise<Service> {
  const providers = options.providers ?? { chat: (await serveClockEngine()).url };
  return startAgent({ site, interval: `${intervalMs}ms`, ...options, providers });
}

/** Somebody else's agent, which queues without limit and sends no `uptimeMs`. Returns what stops it. */
export async function startNaiveSite(site: string, nats: string): Promise<() => void> {
  const publisher = await connectPublisher(nats);
  const timer = setInterval(() => {
    const signals = { grid_provider_ready: 1, grid_provider_running_requests: Math.floor(now()) };
    publisher.publish(site, snapshotOf(site, [{ name: "chat", signals }], { intervalMs }));
  }, intervalMs);
  const stop = (): void => clearInterval(timer);
  onCleanup(stop);
  return stop;
}

/** Resolves, with the time, once the hubs serve new readings of the sites. */
export async function allFresh(hubs: readonly WatchedHub[], ...sites: string[]): Promise<number> {
  await Promise.all(hubs.flatMap(({ seen }) => sites.map((site) => seen.msUntilFresh(site))));
  return now();
}

export function expectNothingStale({ seen }: WatchedHub, ...sites: string[]): void {
  for (const site of sites) expect(seen.staleServed(site), `stale load of ${site}`).toEqual([]);
}

/** The sites were served at every look since `since`, truthfully, and still are. */
export async function expectUnbroken(hub: WatchedHub, since: number, ...sites: string[]): Promise<void> {
  await allFresh([hub], ...sites);
  for (const site of sites) expect(hub.seen.gaps(site, since), `gaps in ${site}`).toEqual([]);
  expectNothingStale(hub, ...sites);
}

export function siteDetail(hub: Service, site: string): Promise<SiteDetail> {
  return getJson(`${hub.url}/v1/sites/${site}`);
}

/** The `seq` of the newest snapshot that the hub has applied. */
export async function followedSeq(hub: Service, site: string): Promise<number> {
  const agent = (await siteDetail(hub, site)).agents.find(({ followed }) => followed);
  if (!agent) throw new Error(`the hub follows no agent of ${site}`);
  return agent.seq;
}
