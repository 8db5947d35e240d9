import { setTimeout } from "node:timers/promises";
import {
  type ChatResult,
  chat,
  type Simulator,
  seededRandom,
  startSimulator,
  startTraffic,
  type Traffic,
} from "@gridsig/simulator";
import { onCleanup, startAgent, startHub, startNats } from "../../kit/index.ts";
import { startGateway } from "./gateway.ts";
import type { Policy } from "./policies.ts";
import * as scenario from "./scenario.ts";
import { steadyClock } from "./steady-clock.ts";

const { model, siteSpecs, promptTokens, outputTokens, warmUpSeconds, measuredSeconds } = scenario;
const shape = { promptTokens, outputTokens, maxInFlight: Number.POSITIVE_INFINITY };

interface Site {
  readonly spec: scenario.SiteSpec;
  readonly simulator: Simulator;
}

export interface Trial {
  /** Sends the traffic, and resolves to what became of each request that a gateway got after warm-up. */
  run(): Promise<ChatResult[]>;
}

/** One policy's own fleet: a broker, a hub, the sites with an agent each, and the gateways. */
export async function prepareTrial(policy: Policy, seed: number): Promise<Trial> {
  const { url: nats } = await startNats();
  const [hub, sites] = await Promise.all([
    startHub({ nats }),
    Promise.all(siteSpecs.map((spec) => startSite(spec, nats))),
  ]);
  const targets = sites.map(({ spec, simulator: { baseUrl } }) => ({
    site: spec.name,
    provider: "chat",
    baseUrl,
  }));
  const gateways = await Promise.all(
    Array.from({ length: scenario.gatewayCount }, async (_, index) => {
      const random = seededRandom(seed * 1000 + 200 + index);
      return startGateway(await policy({ targets, hubUrl: hub.url, random }));
    }),
  );
  return { run: () => run(sites, gateways, seed) };
}

async function startSite(spec: scenario.SiteSpec, nats: string): Promise<Site> {
  const { name, slots, decodeMsPerToken } = spec;
  const simulator = await startSimulator({
    clock: steadyClock(),
    models: [model],
    slots,
    decodeMsPerToken,
    prefillMsPerToken: scenario.prefillMsPerToken,
    kvCacheTokens: slots * 1024,
  });
  onCleanup(() => simulator.stop());
  const source = `${simulator.url},maxRunning=${slots},baseUrl=${simulator.baseUrl}`;
  await startAgent({ site: name, nats, providers: { chat: source } });
  return { spec, simulator };
}

async function run(sites: readonly Site[], gateways: readonly string[], seed: number): Promise<ChatResult[]> {
  const results: ChatResult[] = [];
  let warm = false;
  const unseen = sites.map(({ spec, simulator: { baseUrl } }, index): Traffic => {
    return startTraffic({
      ...shape,
      seed: seed * 1000 + 100 + index,
      requestsPerSecond: (elapsedSeconds) => scenario.unseenRate(spec, elapsedSeconds),
      send: (request) => chat({ baseUrl, model, stream: false, ...request }),
    });
  });
  const routed = gateways.map((baseUrl, index): Traffic => {
    return startTraffic({
      ...shape,
      seed: seed * 1000 + index,
      requestsPerSecond: scenario.ratePerGateway,
      async send(request) {
        const measured = warm;
        const result = await chat({ baseUrl, model, ...request });
        if (measured) results.push(result);
        return result;
      },
    });
  });

  const doomed = sites.find(({ spec }) => spec.name === scenario.doomedSite);
  await Promise.all([
    setTimeout(warmUpSeconds * 1000).then(() => {
      warm = true;
    }),
    setTimeout((warmUpSeconds + measuredSeconds / 2) * 1000).then(() => doomed?.simulator.die()),
    setTimeout((warmUpSeconds + measuredSeconds) * 1000),
  ]);
  await Promise.all([...unseen, ...routed].map((traffic) => traffic.drain()));
  return results;
}
