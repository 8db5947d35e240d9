// What a site's agent costs, for 64 providers that each serve 57 KB of vLLM text a second.

import { setTimeout } from "node:timers/promises";
import { getText, onCleanup, Samples, scrape } from "../../kit/index.ts";
import { providersAt, startCentre, startWith } from "./centre.ts";
import { meter, trial, type Usage } from "./measure.ts";
import { job, startVmagent } from "./peers.ts";
import { judge, onOff, percent, requireDelivered, table } from "./report.ts";
import { serve, serveTargets } from "./serve.ts";
import type { Tls } from "./tls.ts";
import { busyVllmText } from "./vllm-text.ts";

const providerCount = 64;
const warmUpMs = 10_000;
const measuredMs = 20_000;

interface Scraping {
  readonly pid: number | undefined;
  /** How many providers' scrapes have reached the far end so far. */
  arrived(): Promise<number>;
}

async function gridsigAgent(urls: string[], tls: Tls | undefined): Promise<Scraping> {
  const { hub, nats } = await startCentre(tls);
  const { pid } = await startWith("agent", { site: "site", nats, providers: providersAt(urls) });
  async function arrived(): Promise<number> {
    const samples = await scrape(hub.url);
    return (
      (samples.value("grid_site_snapshots_total") ?? 0) *
      samples.select("grid_provider_running_requests").length
    );
  }
  return { pid, arrived };
}

/** It writes to a server that only says yes, which leaves it both cores. */
async function vmagent(urls: string[], tls: Tls | undefined): Promise<Scraping> {
  const sink = await serve(
    (request, response) => request.resume().on("end", () => response.writeHead(204).end()),
    tls,
  );
  const { pid, url } = await startVmagent(job(urls, undefined), sink, tls);
  const rowsPerScrape = new Samples(busyVllmText(0)).all.length;
  async function arrived(): Promise<number> {
    const rows = /^vmagent_remotewrite_block_size_rows_sum (\S+)/m.exec(await getText(`${url}/metrics`));
    return Number(rows?.[1]) / rowsPerScrape;
  }
  return { pid, arrived };
}

/** Side by side, since each takes a small part of one core. */
async function costs(tls: Tls | undefined): Promise<(Usage & { delivered: number })[]> {
  let second = 0;
  let body = Buffer.from(busyVllmText(second));
  const timer = setInterval(() => {
    body = Buffer.from(busyVllmText(++second));
  }, 1000);
  onCleanup(() => clearInterval(timer));
  const urls = await serveTargets(providerCount, () => body);
  const sides = await Promise.all([gridsigAgent(urls, tls), vmagent(urls, tls)]);
  await setTimeout(warmUpMs);
  return Promise.all(
    sides.map(async ({ pid, arrived }) => {
      const [usage, end] = [meter(pid), setTimeout(measuredMs)];
      const before = await arrived();
      await end;
      const used = usage();
      // A second of grace, for what is on its way.
      await setTimeout(1000);
      return {
        ...used,
        delivered: Math.min(1, ((await arrived()) - before) / ((providerCount * measuredMs) / 1000)),
      };
    }),
  );
}

export async function benchAgent(modes: readonly (Tls | undefined)[]): Promise<void> {
  for (const tls of modes) {
    const [ours, theirs] = await trial(() => costs(tls));
    if (!ours || !theirs) throw new Error("a side gave no figures");
    const sides = Object.entries({ "gridsig agent": ours, vmagent: theirs });
    table(
      `The agent, TLS ${onOff(tls)}`,
      ["Agent", "Cores", "Peak MB", "Delivered"],
      sides.map(([name, { cores, peakMB, delivered }]) => [name, cores, peakMB, percent(delivered)]),
    );
    for (const [name, { delivered }] of sides) requireDelivered(name, delivered);
    judge("CPU, as a share of vmagent's", ours.cores / theirs.cores, { must: 1.5, aim: 1 });
    judge("peak MB", ours.peakMB, { must: 160, aim: 100 });
  }
}
