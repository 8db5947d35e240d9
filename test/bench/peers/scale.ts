// What a hub and its broker cost as the fleet grows, and how a new hub meets its fleet.

import { setTimeout } from "node:timers/promises";
import { cells, costHead } from "./cost.ts";
import { startPublishing } from "./fleet.ts";
import { appliedBy, hubCost, type Load, startCentreFor } from "./hub-load.ts";
import { meter, trial } from "./measure.ts";
import { judge, onOff, table } from "./report.ts";

const huge: Load = { sites: 10_000, encoding: "packed", steadyEndpoints: true, connections: 100 };
const growing: Load = { ...huge, joiningPerSecond: 400, readers: "one site" };

export function benchScale(): Promise<void> {
  return measure([
    { sites: 1000, encoding: "JSON", readers: "all" },
    { sites: 1000, encoding: "packed", readers: "all" },
  ]);
}

export function benchTenThousand(): Promise<void> {
  return measure([growing, { ...growing, roster: true }, { ...growing, connections: undefined }]);
}

async function measure(loads: readonly Load[]): Promise<void> {
  const head = ["Sites", "Encoding", "Connections", "Roster", ...costHead, "One site's p99, ms"];
  for (const load of loads) {
    const { sites, encoding, connections = sites, roster } = load;
    const cost = await trial(() => hubCost(load));
    table("Hub and broker as the fleet grows", head, [
      [sites, encoding, connections, onOff(roster), ...cells(cost), cost.oneSiteMs],
    ]);
    judge("share lost", 1 - cost.delivered, { must: 0 });
    judge("snapshots dropped after the warm-up", cost.droppedOnceWarm, { must: 0 });
    if (sites < huge.sites) continue;
    judge("cores", cost.cores, { must: 1, aim: 0.5 });
    judge("peak MB", cost.peakMB, { must: 1000 });
    judge("one site's p99, ms", cost.oneSiteMs, { aim: 20 });
  }
}

/** A hub that has just started, and has compiled nothing yet, hears its whole fleet within a second. */
export async function benchMeeting(): Promise<void> {
  const rows: (string | number)[][] = [];
  const fleets: [Load, starts: number, seconds: number][] = [
    [{ sites: 1000, encoding: "JSON" }, 10, 5],
    [huge, 3, 45],
  ];
  for (const [load, starts, seconds] of fleets) {
    const met: Meeting[] = [];
    while (met.length < starts) met.push(await trial(() => meet(load, seconds)));
    const worst = (figure: keyof Meeting): number => Math.max(...met.map((each) => each[figure]));
    rows.push([
      load.sites,
      load.encoding,
      starts,
      worst("lost"),
      worst("disconnections"),
      worst("liveAfterS"),
      worst("peakMB"),
    ]);
    judge(`snapshots lost in the worst start, at ${load.sites} sites`, worst("lost"), { must: 0 });
  }
  table(
    "A new hub meets its fleet",
    ["Sites", "Encoding", "Starts", "Lost", "Disconnections", "All live after, s", "Peak MB"],
    rows,
  );
}

type Meeting = Record<"lost" | "disconnections" | "liveAfterS" | "peakMB", number>;

async function meet(load: Load, seconds: number): Promise<Meeting> {
  const { hub, brokerPid, nats } = await startCentreFor(load);
  const usage = meter(hub.pid, brokerPid);
  const { stop } = await startPublishing({ servers: nats.servers, ...load });
  const startedAt = Date.now();
  await setTimeout(seconds * 1000);
  const [sent, { peakMB }] = [await stop(), usage()];
  const disconnections = hub.logs.filter(({ msg }) => msg === "lost the broker").length;
  const lost = sent - (await appliedBy(hub.url));
  const lastLive = hub.logs.filter(({ msg }) => msg === "site is live")[load.sites - 1];
  return {
    lost,
    disconnections,
    liveAfterS: (Date.parse(String(lastLive?.time)) - startedAt) / 1000,
    peakMB,
  };
}
