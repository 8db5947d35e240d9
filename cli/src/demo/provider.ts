import type { Cancel, Clock, Logger, Stoppable } from "@gridsig/runtime";
import { chat, startSimulator, startTraffic } from "@gridsig/simulator";
import { startGpuExporter } from "./gpu-exporter.ts";
import { cycleSeconds, type DemoProvider, rateAt } from "./scenario.ts";

export interface RunningProvider extends Stoppable {
  /** What follows `--provider` for an agent that watches it. */
  readonly flag: string;
  readonly description: string;
}

interface Context {
  readonly site: string;
  /** Its place among all providers, which sets its seeds and its traffic's phase. */
  readonly index: number;
  readonly clock: Clock;
  readonly log: Logger;
}

/** A simulator with its clients and its outages. */
export async function startProvider(
  { name, model, profile, rate, outage, gpu }: DemoProvider,
  { site, index, clock, log }: Context,
): Promise<RunningProvider> {
  const simulator = await startSimulator({ ...profile, models: [model], seed: 2 * index, clock });
  const { url, baseUrl } = simulator;
  const { engine, slots } = simulator.profile;
  let inFlight = 0;
  const exporter = gpu && (await startGpuExporter(() => inFlight / slots, log));
  const traffic = startTraffic({
    send(request) {
      inFlight++;
      return chat({ ...request, baseUrl, model }).finally(() => inFlight--);
    },
    requestsPerSecond: (seconds) => rateAt(rate, index / 4, seconds),
    outputTokens: [8, 28],
    maxInFlight: 64,
    seed: 2 * index + 1,
    clock,
  });

  let cancelOutage: Cancel | undefined;
  function planOutage(inSeconds: number, forSeconds: number): void {
    cancelOutage = clock.after(inSeconds * 1000, () => {
      log.info(`${site}/${name} goes down for ${forSeconds} s`);
      void simulator.die(forSeconds * 1000);
      cancelOutage = clock.after(forSeconds * 1000, () => {
        log.info(`${site}/${name} comes back`);
        planOutage(cycleSeconds - forSeconds, forSeconds);
      });
    });
  }
  if (outage) planOutage(outage.atSeconds, outage.forSeconds);

  const gpuMetrics = exporter ? `,gpuMetrics=${exporter.url}` : "";
  const fate = outage ? `, down for ${outage.forSeconds} s of every ${cycleSeconds}` : "";
  return {
    flag: `${name}=${url},maxRunning=${slots},baseUrl=${baseUrl}${gpuMetrics}`,
    description: `${url}  ${engine}, ${model}${fate}`,
    async stop() {
      cancelOutage?.();
      await traffic.stop();
      await exporter?.stop();
      await simulator.stop();
    },
  };
}
