// Fails if a hub's or an agent's memory or series grow while sites, providers, models and agents come and go.
// Usage: npm run soak [-- MINUTES]

import { setInterval } from "node:timers/promises";
import { cleanupScope, type Service, scrape, startNats } from "../kit/index.ts";
import { intervalMs, startChurn } from "./churn.ts";

const minutes = Number(process.argv[2] ?? 10);
if (!(minutes >= 3 && minutes <= 60)) throw new RangeError("the soak runs for 3 to 60 minutes");
const readEverySteps = 15;

// Collects as each read arrives, so that the heap is what the process holds. A timer would drift against the reads,
// and leave in them megabytes of garbage that pass for growth.
const collector = `import { subscribe } from "node:diagnostics_channel";
import v8 from "node:v8"; import vm from "node:vm";
v8.setFlagsFromString("--expose-gc"); const gc = vm.runInNewContext("gc");
subscribe("http.server.request.start", () => gc());`;
const env = { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(collector)}` };

const measures = {
  series: { allowed: 1.05, of: Math.max },
  "heap, MiB": { allowed: 1.05, of: Math.min },
  "resident, MiB": { allowed: 1.15, of: Math.min },
};
type Reading = Record<string, number>;

async function read(service: Service): Promise<Reading> {
  const samples = await scrape(service.url);
  const mebibytes = (name: string): number => (samples.value(name) ?? Number.NaN) / 2 ** 20;
  if (samples.select("grid_provider_ready").length === 0)
    throw new Error(`${service.url} serves no provider`);
  return {
    series: samples.all.length,
    "heap, MiB": mebibytes("nodejs_heap_size_used_bytes"),
    "resident, MiB": mebibytes("process_resident_memory_bytes"),
  };
}

/** The middle fifth of the run against the last. Before that, caches and compiled code are still filling. */
function compare(process: string, readings: readonly Reading[]): { grew: boolean }[] {
  const fifth = Math.floor(readings.length / 5);
  return Object.entries(measures).map(([measure, { allowed, of }]) => {
    const [middle = 0, last = 0] = [readings.slice(2 * fifth, 3 * fifth), readings.slice(-fifth)].map(
      (part) => Number(of(...part.map((reading) => reading[measure] ?? Number.NaN)).toFixed(1)),
    );
    return { process, measure, middle, last, grew: !(last <= middle * allowed) };
  });
}

const cleanUp = cleanupScope();
for (const signal of ["SIGINT", "SIGTERM"])
  process.on(signal, () => cleanUp().finally(() => process.exit(1)));
try {
  const { hub, agent, step } = await startChurn((await startNats()).url, env);
  const [ofHub, ofAgent]: [Reading[], Reading[]] = [[], []];
  const end = performance.now() + minutes * 60_000;
  let steps = 0;
  for await (const _ of setInterval(intervalMs)) {
    step();
    if (++steps % readEverySteps === 0) {
      ofHub.push(await read(hub));
      ofAgent.push(await read(agent));
    }
    if (performance.now() > end) break;
  }
  const rows = [...compare("hub", ofHub), ...compare("agent", ofAgent)];
  console.table(rows);
  if (rows.some(({ grew }) => grew)) process.exitCode = 1;
} finally {
  await cleanUp();
}
