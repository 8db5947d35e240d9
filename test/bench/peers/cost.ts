// What the centre costs, beside the peers.

import { setTimeout } from "node:timers/promises";
import { eventually } from "../../kit/index.ts";
import { providersPerSite, signalsPerProvider, siteText } from "./fleet.ts";
import { type Cost, hubCost, type Load, measuredMs, warmUpMs } from "./hub-load.ts";
import { meter, notRead, readTimes, trial } from "./measure.ts";
import { job, type Peer, startPrometheus, startVictoria, startVmagent } from "./peers.ts";
import { judge, onOff, percent, requireDelivered, table } from "./report.ts";
import { serveTargets } from "./serve.ts";
import type { Tls } from "./tls.ts";

/** Only the centre is counted. vmagent stands for the sites. */
const centres = {
  Prometheus: async (sites: number, tls?: Tls): Promise<Peer> =>
    startPrometheus(job(await serveTargets(sites, siteText, tls), tls)),
  async VictoriaMetrics(sites: number, tls?: Tls): Promise<Peer> {
    const centre = await startVictoria(tls);
    await startVmagent(job(await serveTargets(sites, siteText), undefined), centre.url, tls);
    return centre;
  },
};

async function peerCost(peer: Peer, sites: number, readAll = true): Promise<Cost> {
  await eventually(async () => {
    if ((await peer.query("count(up)")).length === 0) throw new Error("no target has been scraped");
  });
  await setTimeout(warmUpMs);
  const usage = meter(peer.pid);
  await setTimeout(measuredMs);
  const used = usage();
  // Ending a little before now, since both take a moment to show a sample.
  const seconds = 15;
  const [samples = 0] = await peer.query(
    `sum(sum_over_time(scrape_samples_scraped[${seconds}s]))`,
    Date.now() / 1000 - 3,
  );
  const [stored = 0] = await peer.query(
    `sum(count_over_time(grid_provider_ready[${seconds}s]))`,
    Date.now() / 1000 - 3,
  );
  const offered = sites * providersPerSite * seconds;
  const delivered = Math.min(samples / signalsPerProvider, stored) / offered;
  const readingAll = readAll
    ? await readTimes(`${peer.url}/federate?match[]={__name__=~"grid_.*"}`)
    : notRead;
  return { ...used, readingAll, delivered };
}

export const costHead = ["Cores", "Peak MB", "Delivered", "Reading all, ms", "Later reads, ms"];

export const cells = ({ cores, peakMB, delivered, readingAll }: Cost): (string | number)[] => [
  cores,
  peakMB,
  percent(delivered),
  readingAll.firstMs,
  readingAll.laterMs,
];

const centreSites = 100;

function ours(load: Omit<Load, "sites">): Promise<Cost> {
  return trial(() => hubCost({ sites: centreSites, ...load }));
}

function theirs(peer: keyof typeof centres, tls?: Tls): Promise<Cost> {
  return trial(async () => peerCost(await centres[peer](centreSites, tls), centreSites));
}

function report(costs: Readonly<Record<string, Cost>>, tls: Tls | undefined): void {
  table(
    `The centre at ${centreSites} sites, TLS ${onOff(tls)}`,
    ["Centre", ...costHead],
    Object.entries(costs).map(([name, cost]) => [name, ...cells(cost)]),
  );
  for (const [name, { delivered }] of Object.entries(costs)) requireDelivered(name, delivered);
}

export async function benchCentre(modes: readonly (Tls | undefined)[]): Promise<void> {
  for (const tls of modes) {
    const packed = await ours({ encoding: "packed", tls });
    const Prometheus = await theirs("Prometheus", tls);
    report({ packed, Prometheus }, tls);
    judge("CPU, as a share of Prometheus's", packed.cores / Prometheus.cores, { must: 0.3, aim: 0.2 });
    judge("memory, as a share", packed.peakMB / Prometheus.peakMB, { must: 0.5, aim: 0.25 });
    judge("time to read all, as a share", packed.readingAll.firstMs / Prometheus.readingAll.firstMs, {
      must: 1 / 10,
      aim: 1 / 30,
    });
    if (!tls) await benchOtherCentres(Prometheus);
  }
}

async function benchOtherCentres(prometheus: Cost): Promise<void> {
  const json = await ours({ encoding: "JSON" });
  const stamped = await ours({ encoding: "stamped JSON" });
  const changing = await ours({ encoding: "packed, with a new layout each time" });
  const watched = await ours({ encoding: "packed", watched: true });
  const VictoriaMetrics = await theirs("VictoriaMetrics");
  report(
    {
      JSON: json,
      "JSON with a new text each time": stamped,
      "a new layout each time": changing,
      "a gateway watching": watched,
      VictoriaMetrics,
    },
    undefined,
  );
  judge("CPU with JSON, as a share of Prometheus's", json.cores / prometheus.cores, { must: 0.47 });
  judge("with a new text each time", stamped.cores / prometheus.cores, { must: 0.47 });
  judge("with a gateway", watched.cores / prometheus.cores, { aim: 0.3 });
  judge("with new layouts, as a share of JSON's with new texts", changing.cores / stamped.cores, { must: 1 });
}

export async function benchPeerScale(): Promise<void> {
  const cost = await trial(async () => peerCost(await centres.Prometheus(1000), 1000, false));
  table("Prometheus at 1,000 sites, with no reader", costHead, [cells(cost)]);
}
