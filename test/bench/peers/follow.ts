// What it costs to follow a fleet whose numbers are new each second: with whole sites, and with `numbers` events.

import { setTimeout } from "node:timers/promises";
import { startCentre } from "./centre.ts";
import { providersPerSite, startPublishing } from "./fleet.ts";
import { meter, trial } from "./measure.ts";
import { judge, table } from "./report.ts";
import { picksPerSecond, startFollower } from "./start-follower.ts";

const sites = 100;
const model = "llama";
const warmUpMs = 40_000;
const measuredMs = 40_000;
/** Of the window of 5 s. A follower that had fallen behind would have done less work. */
const leastValidSeconds = 3;

interface Cost {
  readonly cores: number;
  readonly bytesPerSecond: number;
  readonly hubCores: number;
  readonly brokerCores: number;
}

async function costOf(stream: "plain" | "numbers"): Promise<Cost> {
  const { hub, brokerPid, nats } = await startCentre();
  await startPublishing({ servers: nats.servers, sites, model, encoding: "packed" });
  const follower = await startFollower(hub.url, model, stream);
  await setTimeout(warmUpMs);
  const [warm, hubUsage, brokerUsage] = [follower.totals().length, meter(hub.pid), meter(brokerPid)];
  await setTimeout(measuredMs);
  const totals = follower.totals().slice(warm);
  const [first, last] = [totals[0], totals.at(-1)];
  if (!first || !last) throw new Error(`the follower has stopped: ${follower.stderr()}`);
  if (last.misses > first.misses || totals.some((second) => second.leastValidSeconds < leastValidSeconds))
    throw new Error(`the follower of the ${stream} stream fell behind; is the machine busy?`);
  const ms = last.atMs - first.atMs;
  return {
    cores: (last.cpuMs - first.cpuMs) / ms,
    bytesPerSecond: ((last.bytes - first.bytes) * 1000) / ms,
    hubCores: hubUsage().cores,
    brokerCores: brokerUsage().cores,
  };
}

export async function benchFollow(): Promise<void> {
  const plain = await trial(() => costOf("plain"));
  const numbers = await trial(() => costOf("numbers"));
  table(
    `Following ${sites} sites of ${providersPerSite} providers, with ${picksPerSecond} picks a second`,
    ["Stream", "Follower's cores", "MB a second", "Hub's cores", "Broker's cores"],
    Object.entries({ "Whole sites": plain, "With `numbers`": numbers }).map(([name, cost]) => [
      name,
      cost.cores,
      cost.bytesPerSecond / 1e6,
      cost.hubCores,
      cost.brokerCores,
    ]),
  );
  judge("The follower's CPU, of that with whole sites", numbers.cores / plain.cores, {
    must: 1 / 3,
    aim: 0.1,
  });
  judge("Its bytes", numbers.bytesPerSecond / plain.bytesPerSecond, { must: 0.25, aim: 0.1 });
}
