// From a snapshot's publishing until a watcher has its event: 100 sites and 100 watchers.

import { once } from "node:events";
import { get } from "node:http";
import { setTimeout } from "node:timers/promises";
import { onCleanup } from "../../kit/index.ts";
import { startCentre } from "./centre.ts";
import { siteNames, startPublishing } from "./fleet.ts";
import { quantile, trial } from "./measure.ts";
import { judge, onOff, percent, table } from "./report.ts";
import type { Tls } from "./tls.ts";

const count = 100;
const warmUpMs = 3000;
const measuredMs = 8000;

/** All watchers taking all of 100 full sites would be 600 MB a second, which measures only loopback. */
const shapes = {
  "every site, of 4 providers": { providers: 4, ownSite: false },
  "one site each, of 64 providers": { providers: 64, ownSite: true },
};

async function delays(
  shape: { providers: number; ownSite: boolean },
  tls: Tls | undefined,
): Promise<number[]> {
  const { hub, nats } = await startCentre(tls);
  await startPublishing({
    servers: nats.servers,
    sites: count,
    providers: shape.providers,
    tls,
    encoding: "stamped JSON",
  });
  const seen: number[] = [];
  const from = performance.now() + warmUpMs;
  for (const site of siteNames(count)) {
    const request = get(`${hub.url}/v1/watch${shape.ownSite ? `?site=${site}` : ""}`, { agent: false });
    onCleanup(() => request.destroy());
    const [response] = await once(request, "response");
    let sentAt = Number.NaN;
    // An event counts when its last byte is in. Its stamp comes near its start.
    response
      .on("error", () => {})
      .on("data", (chunk: Buffer) => {
        for (let start = 0; start < chunk.length; ) {
          const end = chunk.indexOf("\n\n", start);
          const part = chunk.subarray(start, end < 0 ? undefined : end);
          const stamp = Number.isNaN(sentAt) ? part.indexOf("@") : -1;
          if (stamp >= 0) sentAt = Number.parseFloat(part.toString("latin1", stamp + 1, stamp + 24));
          if (end < 0) break;
          if (sentAt >= from && sentAt < from + measuredMs) seen.push(performance.now() - sentAt);
          sentAt = Number.NaN;
          start = end + 2;
        }
      });
  }
  await setTimeout(from + measuredMs + 500 - performance.now());
  return seen;
}

export async function benchWatchers(modes: readonly (Tls | undefined)[]): Promise<void> {
  const rows: [string, string, number, number, string][] = [];
  for (const tls of modes) {
    for (const [name, shape] of Object.entries(shapes)) {
      const seen = await trial(() => delays(shape, tls));
      const due = (count * (shape.ownSite ? 1 : count) * measuredMs) / 1000;
      rows.push([name, onOff(tls), quantile(seen, 0.5), quantile(seen, 0.99), percent(seen.length / due)]);
    }
  }
  table("From snapshot to watcher", ["Each watcher takes", "TLS", "p50, ms", "p99, ms", "Delivered"], rows);
  for (const [name, tls, , p99] of rows) judge(`p99, ${name}, TLS ${tls}`, p99, { must: 25, aim: 5 });
}
