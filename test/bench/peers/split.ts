// Past one machine: two hubs that each hold half the sites on a three-node cluster, beside one that holds all.

import { setTimeout } from "node:timers/promises";
import { LiveView } from "@gridsig/client";
import { eventually, onCleanup, startNatsCluster } from "../../kit/index.ts";
import { startWith } from "./centre.ts";
import { providersPerSite, siteNames, startPublishing } from "./fleet.ts";
import { meter, trial } from "./measure.ts";
import { judge, table } from "./report.ts";

const sites = siteNames(300);
const rosters = {
  "all sites": sites,
  "the first half": sites.slice(0, sites.length / 2),
  "the second half": sites.slice(sites.length / 2),
};

export function benchSplit(): Promise<void> {
  return trial(async () => {
    const servers = (await startNatsCluster()).map(({ url }) => url);
    const hubs = await Promise.all(
      Object.values(rosters).map((roster, index) =>
        startWith("hub", { nats: { servers: [servers[index]] }, sites: roster.map((name) => ({ name })) }),
      ),
    );
    await startPublishing({ servers, sites: sites.length });
    await setTimeout(5000);
    const meters = hubs.map(({ pid }) => meter(pid));
    await setTimeout(15_000);
    const usages = meters.map((usage) => usage());
    table(
      `Splitting ${sites.length} sites between hubs`,
      ["A hub with", "Cores", "Peak MB"],
      usages.map(({ cores, peakMB }, index) => [Object.keys(rosters)[index] ?? "", cores, peakMB]),
    );
    const [whole = 0, ...halves] = usages.map(({ cores }) => cores);
    judge("the busier half's CPU, as a share of the whole's", Math.max(...halves) / whole, { aim: 0.5 });

    const view = new LiveView({ shards: hubs.slice(1).map(({ url }) => [url]) });
    onCleanup(() => view.close());
    await eventually(() => {
      const ready = view.sites().flatMap((site) => site.providers.filter((provider) => provider.ready));
      if (ready.length !== sites.length * providersPerSite)
        throw new Error(`the client has ${ready.length} providers`);
      console.log(`- gridsig/client merged the two halves into ${ready.length} ready providers`);
    });
  });
}
