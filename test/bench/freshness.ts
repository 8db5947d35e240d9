// How soon the hub shows what happens at an engine. The broker, the hub, the agent and the engines are separate
// processes at the default interval. A reader polls the hub, so each figure includes up to one poll.

import { setTimeout } from "node:timers/promises";
import type { ProviderView, SignalsResponse } from "@gridsig/contract";
import { chat, seededRandom } from "@gridsig/simulator";
import {
  anyPort,
  cleanupScope,
  eventually,
  getJson,
  listening,
  type Service,
  spawnGridsig,
  startHub,
  startNats,
} from "../kit/index.ts";

const intervalMs = 1000;
const pollMs = 5;
const engineCount = 4;
const changesPerEngine = 24;
const deathsPerEngine = 4;
const random = seededRandom(1);

type Condition = (provider: ProviderView) => boolean;

/** One reader for all trials, so that more of them do not load the hub more. */
class HubWatch {
  readonly #waiting = new Map<string, { holds: Condition; seen: (at: number) => void }>();

  /** When the hub first answered with the provider in that condition. */
  until(name: string, holds: Condition): Promise<number> {
    return new Promise((seen, fail) => {
      this.#waiting.set(name, { holds, seen });
      const overdue = new Error(`the hub never showed the change in ${name}`);
      void setTimeout(30_000, overdue, { ref: false }).then(fail);
    });
  }

  async poll(hubUrl: string, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const { sites } = await getJson<SignalsResponse>(`${hubUrl}/v1/signals`);
      const at = performance.now();
      for (const provider of sites.flatMap((site) => site.providers)) {
        const wait = this.#waiting.get(provider.name);
        if (wait?.holds(provider)) wait.seen(at);
      }
      await setTimeout(pollMs);
    }
  }
}

interface Engine {
  readonly name: string;
  readonly service: Service;
}

const watch = new HubWatch();
const inFlightIs =
  (count: number): Condition =>
  ({ signals }) =>
    signals.grid_provider_in_flight_requests === count;

/** Each trial ends just after a snapshot, so this wait puts the next at a random phase of the agent's tick. */
const randomPhase = (): Promise<void> => setTimeout(random() * intervalMs);

function startEngine(listen: string): Promise<Service> {
  return listening(spawnGridsig(["simulate", "--listen", listen, "--decode-ms", "60000"]));
}

/** From sending a request, which the engine holds, until the hub counts it in flight. */
async function timeChanges({ name, service }: Engine): Promise<number[]> {
  const timesMs: number[] = [];
  for (let held = 1; held <= changesPerEngine; held++) {
    await randomPhase();
    const changedAt = performance.now();
    void chat({ baseUrl: `${service.url}/v1`, model: "sim-8b" });
    timesMs.push((await watch.until(name, inFlightIs(held))) - changedAt);
  }
  return timesMs;
}

/** From SIGKILL until the hub reads not ready. */
async function timeDeaths({ name, service: first }: Engine): Promise<number[]> {
  const timesMs: number[] = [];
  let service = first;
  for (let death = 0; death < deathsPerEngine; death++) {
    if (death > 0) service = await startEngine(new URL(first.url).host);
    await watch.until(name, ({ ready }) => ready === true);
    await randomPhase();
    const diedAt = performance.now();
    service.signal("SIGKILL");
    timesMs.push((await watch.until(name, ({ ready }) => ready === false)) - diedAt);
  }
  return timesMs;
}

function report(what: string, timesMs: readonly number[], targetMs: number): void {
  const sorted = timesMs.toSorted((a, b) => a - b);
  const seconds = (ms = Number.NaN): string => `${(ms / 1000).toFixed(3)} s`;
  const over = sorted.filter((ms) => ms > targetMs).length;
  const figures = `p50 ${seconds(sorted[Math.floor(sorted.length / 2)])}, max ${seconds(sorted.at(-1))}`;
  const verdict = over === 0 ? "met" : `missed in ${over}`;
  console.log(`${what}: ${sorted.length} trials, ${figures}; target ${targetMs / 1000} s ${verdict}`);
  if (over > 0) process.exitCode = 1;
}

const cleanUp = cleanupScope();
// The processes run in groups of their own, which a terminal's Ctrl-C does not reach.
for (const signal of ["SIGINT", "SIGTERM"])
  process.on(signal, () => cleanUp().finally(() => process.exit(1)));

const done = new AbortController();
try {
  const { url: nats } = await startNats();
  const hub = await startHub({ nats });
  const engines = await Promise.all(
    Array.from({ length: engineCount }, async (_, index) => ({
      name: `engine-${index}`,
      service: await startEngine(anyPort),
    })),
  );
  const providers = engines.flatMap(({ name, service }) => ["--provider", `${name}=${service.url}`]);
  spawnGridsig(["agent", "--site", "bench", "--nats", nats, "--listen", anyPort, ...providers]);
  await eventually(() => getJson(`${hub.url}/v1/sites/bench`));

  const measure = async (): Promise<void> => {
    await Promise.all(engines.map(({ name }) => watch.until(name, inFlightIs(0))));
    report("change readable at the hub", (await Promise.all(engines.map(timeChanges))).flat(), 1100);
    report("dead provider reads not ready", (await Promise.all(engines.map(timeDeaths))).flat(), 6500);
  };
  await Promise.race([measure(), watch.poll(hub.url, done.signal)]);
} finally {
  done.abort();
  await cleanUp();
}
