// One trial of a hub and its broker under the centre's work.

import { setTimeout } from "node:timers/promises";
import { subjects } from "@gridsig/contract";
import { getText, run, startGateway } from "../../kit/index.ts";
import { type Centre, startCentre } from "./centre.ts";
import {
  type Encoding,
  type PublishingOptions,
  providersPerSite,
  signalsPerProvider,
  siteNames,
  startPublishing,
} from "./fleet.ts";
import { fetchMs, meter, notRead, poll, quantile, type ReadTimes, readTimes, type Usage } from "./measure.ts";
import { Publisher } from "./publisher.ts";
import type { Tls } from "./tls.ts";

// A centre runs for weeks. V8 is still compiling half a minute in, and Prometheus's heap is still growing.
export const warmUpMs = 40_000;
export const measuredMs = 40_000;

export interface Load extends Omit<PublishingOptions, "servers"> {
  readonly encoding: Encoding;
  readonly roster?: true;
  /** A `gridsig gateway` follows the hub. Its own cost is not counted. */
  readonly watched?: true;
  /** One site is read all the time. With `all`, so is the whole of /metrics, every 10 s. */
  readonly readers?: "one site" | "all";
}

export interface Cost extends Usage {
  readonly delivered: number;
  readonly readingAll: ReadTimes;
}

/** With a roster, the first site floods the hub after the measurement, and only the others count as delivered. */
export async function hubCost(load: Load): Promise<Cost & { oneSiteMs: number; droppedOnceWarm: number }> {
  const { sites, tls, roster, readers, joiningPerSecond = Number.POSITIVE_INFINITY } = load;
  const centre = await startCentreFor(load);
  const { hub, brokerPid, nats } = centre;
  const { stop, rounds } = await startPublishing({ servers: nats.servers, ...load });
  if (load.watched) await startGateway({ hubs: [hub.url] });
  await setTimeout(warmUpMs + (1000 * sites) / joiningPerSecond);

  const dropped = (): Promise<number> => countIn(hub.url, "/^grid_snapshots_dropped_total/ { n = $2; exit }");
  const droppedWarmingUp = await dropped();
  const usage = meter(hub.pid, brokerPid);
  const oneSite: number[] = [];
  async function readOne(): Promise<void> {
    const askedAt = performance.now();
    await getText(`${hub.url}/v1/signals?site=site-${oneSite.length % sites}`);
    oneSite.push(performance.now() - askedAt);
  }
  async function readWhole(): Promise<void> {
    for (let ms = 0; ms < measuredMs; ms += 10_000)
      await Promise.all([fetchMs(`${hub.url}/metrics`), setTimeout(10_000)]);
  }
  await Promise.all([
    setTimeout(measuredMs),
    readers && poll(measuredMs, 50, readOne),
    readers === "all" && readWhole(),
  ]);
  const used = usage();

  const readsAll = readers !== "one site";
  const readingAll = readsAll ? await readTimes(`${hub.url}/metrics`) : notRead;
  const served = await (readsAll ? servedOnMetrics : servedBySite)(hub.url, sites);
  if (roster) await flood(centre, tls);
  const sent = (await stop()) - (roster ? rounds() : 0);
  const applied = (await appliedBy(hub.url, roster && "site-0")) / sent;
  return {
    ...used,
    droppedOnceWarm: (await dropped()) - droppedWarmingUp,
    readingAll,
    delivered: Math.min(served, applied),
    oneSiteMs: quantile(oneSite, 0.99),
  };
}

export function startCentreFor({ sites, tls, roster }: Load): Promise<Centre> {
  return startCentre(
    tls,
    roster ? { sites: siteNames(sites).map((name) => ({ name })) } : { maxSites: sites },
  );
}

/** The signals that the hub serves, as a share of those that the sites send. */
async function servedOnMetrics(hubUrl: string, sites: number): Promise<number> {
  const signalLines =
    "/^grid_provider_/ && !/^grid_provider_(status|info|draining|reading_timestamp)/ { n++ }";
  return (await countIn(hubUrl, signalLines)) / (sites * providersPerSite * signalsPerProvider);
}

/** The same for a hundred of the sites, where all of /metrics would be a gigabyte. */
async function servedBySite(hubUrl: string, sites: number): Promise<number> {
  const sample = 100;
  let signals = 0;
  for (let site = 0; site < sites; site += sites / sample)
    signals +=
      (await getText(`${hubUrl}/v1/signals?site=site-${site}`)).match(/"grid_provider_/g)?.length ?? 0;
  return signals / (sample * providersPerSite * signalsPerProvider);
}

/** How many snapshots the hub has applied, once it has had time for the last. */
export async function appliedBy(hubUrl: string, except?: string): Promise<number> {
  await setTimeout(2000);
  const script = `/^grid_site_snapshots_total/ && !/"${except}"/ { n += $2 } /^grid_peer_/ { exit }`;
  return countIn(hubUrl, script);
}

async function countIn(hubUrl: string, awk: string): Promise<number> {
  const { stdout } = await run("sh", ["-c", `curl -s ${hubUrl}/metrics | awk '${awk} END { print n + 0 }'`]);
  return Number(stdout);
}

/** 1,000 messages of 50 kB a second, for 5 s. */
async function flood({ hub, nats }: Centre, tls: Tls | undefined): Promise<void> {
  const flooder = await Publisher.connect(nats.servers[0] ?? "", tls);
  const junk = Buffer.alloc(50_000, "[");
  for (let round = 0; round < 100; round++) {
    for (let sent = 0; sent < 50; sent++) flooder.publish(subjects.signals("site-0"), "", junk);
    await setTimeout(50);
  }
  await hub.waitForLog(/floods the hub/);
}
