// What a crowd of readers does to a large hub, and to its other readers.

import assert from "node:assert";
import { setMaxListeners } from "node:events";
import { get } from "node:http";
import { connect } from "node:net";
import { setTimeout } from "node:timers/promises";
import { type ExclusionReason, loadWindowMs } from "@gridsig/contract";
import { eventually, getText, onCleanup } from "../../kit/index.ts";
import { startCentre } from "./centre.ts";
import { type Encoding, startPublishing } from "./fleet.ts";
import { fetchMs, meter, poll, quantile, trial } from "./measure.ts";
import { judge, table } from "./report.ts";
import { startFollower } from "./start-follower.ts";

const sites = 1000;
const warmUpMs = 10_000;
const measuredMs = 15_000;
/** What Kubernetes allows a probe by default. */
const quickMs = 1000;

/** A 503 needs every provider to be out. Short of that, a route names those that are. */
const partlyStale = "200 that excludes stale providers";
const staleReasons: readonly ExclusionReason[] = ["Expired", "SiteSilent"];
type Outcome = number | typeof partlyStale;

/** Starts its readers, and counts their answers by status until `signal` aborts. */
type Crowd = (hub: string, count: (outcome: Outcome) => void, signal: AbortSignal) => void;

/** The status, once the whole body has been read. 0 for an answer that was broken off. */
function read(
  url: string,
  onData: (chunk: Buffer) => void = () => {},
  signal?: AbortSignal,
): Promise<number> {
  return new Promise((resolve) => {
    get(url, { signal }, (response) => {
      response.on("data", onData).on("error", () => {});
      response.on("close", () => resolve(response.complete ? (response.statusCode ?? 0) : 0));
    }).on("error", () => resolve(0));
  });
}

const backToBack =
  (readers: number, path: string): Crowd =>
  (hub, count, signal) => {
    async function ask(): Promise<void> {
      while (!signal.aborted) {
        let isStale = false;
        const look = (chunk: Buffer): void => {
          isStale ||= staleReasons.some((reason) => chunk.includes(`${reason}"`));
        };
        const status = await read(hub + path, path.startsWith("/v1/routes") ? look : undefined, signal);
        if (!signal.aborted) count(status === 200 && isStale ? partlyStale : status);
      }
    }
    for (let reader = 0; reader < readers; reader++) void ask();
  };

const stuck =
  (readers: number): Crowd =>
  (hub, count) => {
    const { hostname, port } = new URL(hub);
    for (let reader = 0; reader < readers; reader++) {
      const path = ["/metrics", "/v1/signals", "/v1/watch", `/v1/routes?model=m&from=site-${reader}`][
        reader % 4
      ];
      const socket = connect(Number(port), hostname).on("error", () => {});
      socket.write(`GET ${path} HTTP/1.1\r\nHost: hub\r\n\r\n`);
      socket.once("readable", () => count(Number(`${socket.read("HTTP/1.1 200".length)}`.slice(-3)) || 0));
      onCleanup(() => void socket.destroy());
    }
  };

const crowds: Record<string, Crowd> = {
  "20 on /v1/routes": backToBack(20, "/v1/routes?model=m"),
  "200 on /metrics": backToBack(200, "/metrics"),
  "1,000 that read nothing": stuck(1000),
};

/** Resolves once it has the fleet, with a function that tells how old its view is. */
type Gateway = (hub: string, signal: AbortSignal) => Promise<() => number>;

const stampedSite = "site-7";

/** A client of whole sites could not parse this fleet in the cores that are left, so this looks at one site's stamp. */
const ofWholeSites: Gateway = async (hub, signal) => {
  let sentAt = Number.NEGATIVE_INFINITY;
  const onData = (chunk: Buffer): void => {
    const at = chunk.indexOf(`{"name":"${stampedSite}",`);
    const stamp = at < 0 ? undefined : /"@([\d.]+)"/.exec(chunk.toString("utf8", at, at + 1000))?.[1];
    if (stamp) sentAt = Number(stamp);
  };
  void read(`${hub}/v1/watch`, onData, signal);
  await eventually(() => assert(Number.isFinite(sentAt), "the gateway has not seen the site"));
  return () => performance.now() - sentAt;
};

/**
 * The age of the oldest provider that it picked in its last second. With nothing to pick, that has no end. It picks
 * nothing that has expired, so this shows a stream that is late, and not single sites that are.
 */
const client: Gateway = async (hub) => {
  const follower = await startFollower(hub, "m", "numbers");
  const reported = { seconds: 0, at: 0 };
  return () => {
    const totals = follower.totals();
    if (totals.length > reported.seconds)
      Object.assign(reported, { seconds: totals.length, at: performance.now() });
    const overdueMs = Math.max(0, performance.now() - reported.at - 1000);
    const [before, last] = totals.slice(-2);
    if (!before || !last || last.misses > before.misses) return Number.POSITIVE_INFINITY;
    return loadWindowMs(1000) - last.leastValidSeconds * 1000 + overdueMs;
  };
};

const setUps: Record<string, [Encoding, Gateway?]> = {
  "JSON, followed by the client": ["JSON", client],
  "JSON, followed as whole sites": ["JSON", ofWholeSites],
  "packed, followed by the client": ["packed", client],
  "JSON whose text is new each time": ["stamped JSON"],
};

async function under(crowd: Crowd, encoding: Encoding, gateway: Gateway | undefined) {
  const { hub, nats } = await startCentre(undefined);
  const stamps = gateway === ofWholeSites && { stampedSite };
  await startPublishing({ servers: nats.servers, sites, model: "m", encoding, ...stamps });
  const over = new AbortController();
  setMaxListeners(0, over.signal);
  onCleanup(() => over.abort());
  await setTimeout(warmUpMs);
  const viewAgeMs = await gateway?.(hub.url, over.signal);
  await setTimeout(warmUpMs / 2);

  const statuses = new Map<Outcome, number>();
  const usage = meter(hub.pid);
  crowd(hub.url, (status) => statuses.set(status, (statuses.get(status) ?? 0) + 1), over.signal);
  const probeMs: number[] = [];
  const smallMs: number[] = [];
  const oldest = { heldMs: 0, viewMs: 0 };
  await poll(measuredMs, 50, async () => {
    const oneSite = `${hub.url}/v1/signals?site=site-${(smallMs.length * 37) % sites}`;
    probeMs.push(await fetchMs(`${hub.url}/healthz`));
    smallMs.push(await fetchMs(oneSite));
    const [site] = JSON.parse(await getText(oneSite)).sites;
    oldest.heldMs = Math.max(oldest.heldMs, (site.ageSeconds ?? Number.POSITIVE_INFINITY) * 1000);
    oldest.viewMs = Math.max(oldest.viewMs, viewAgeMs?.() ?? 0);
  });
  return {
    statuses,
    ...oldest,
    probeMs: quantile(probeMs, 0.99),
    smallMs: quantile(smallMs, 0.99),
    ...usage(),
  };
}

export async function benchReaders(): Promise<void> {
  for (const [title, [encoding, gateway]] of Object.entries(setUps))
    await benchSetUp(title, encoding, gateway);
}

async function benchSetUp(title: string, encoding: Encoding, gateway?: Gateway): Promise<void> {
  const results = [];
  for (const [name, crowd] of Object.entries(crowds))
    results.push({ name, ...(await trial(() => under(crowd, encoding, gateway))) });
  table(
    `A crowd of readers at ${sites} sites: ${title}`,
    [
      "Readers",
      "Their answers",
      "Oldest site, ms",
      "In the gateway's view",
      "Probe's p99",
      "One site's p99",
      "Peak MB",
    ],
    results.map(({ name, statuses, heldMs, viewMs, probeMs, smallMs, peakMB }) => [
      name,
      [...statuses].map(([status, count]) => `${count} × ${status || "broken off"}`).join(", "),
      heldMs,
      gateway ? viewMs : "",
      probeMs,
      smallMs,
      peakMB,
    ]),
  );
  for (const { name, statuses, heldMs, viewMs, probeMs, smallMs } of results) {
    judge(`${name}: answers of 503`, statuses.get(503) ?? 0, { must: 0 });
    judge("answers that exclude stale providers", statuses.get(partlyStale) ?? 0, { must: 0 });
    if (!statuses.has(200)) judge("crowds that got no good answer", 1, { must: 0 });
    judge("the p99 of probes or of small reads, ms", Math.max(probeMs, smallMs), { must: quickMs });
    judge("the oldest that a site was, at the hub or the gateway, ms", Math.max(heldMs, viewMs), {
      must: 5000,
    });
  }
}
