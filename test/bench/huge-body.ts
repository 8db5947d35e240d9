// What a provider with a 15 MiB exposition costs the agent, and the provider beside it. The neighbour reports the
// time as its running requests, so a reader at the hub can tell the age of each reading. Linux only, for /proc.

import { loadavg } from "node:os";
import { setTimeout } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import type { SignalsResponse } from "@gridsig/contract";
import {
  cleanupScope,
  eventually,
  getJson,
  hugeText,
  scrape,
  serveHttp,
  startAgent,
  startHub,
  startNats,
  vllmText,
} from "../kit/index.ts";
import { peakMB } from "./peers/measure.ts";

const trialMs = 6000;
const pollMs = 10;

interface Trial {
  readonly name: string;
  readonly body?: Buffer;
  readonly encoding?: string;
}

const unwanted = hugeText("other_total");
const wanted = hugeText("vllm:prompt_tokens_total");
// Each name stays under the reader's limit, so that every series is kept: the most that a body can cost.
const kept = hugeText(
  ...["prompt_tokens", "generation_tokens", "num_preemptions", "request_success"].map(
    (name) => `vllm:${name}_total`,
  ),
  ...["time_to_first_token", "e2e_request_latency", "request_prefill_time"].flatMap((name) => [
    `vllm:${name}_seconds_sum`,
    `vllm:${name}_seconds_count`,
  ]),
);
const trials: readonly Trial[] = [
  { name: "no huge provider" },
  { name: "unwanted series", body: unwanted },
  { name: "unwanted series, gzip", body: gzipSync(unwanted), encoding: "gzip" },
  { name: "wanted series", body: wanted },
  { name: "wanted series, gzip", body: gzipSync(wanted), encoding: "gzip" },
  { name: "wanted series, all kept", body: kept },
];

async function readingAgeMs(hubUrl: string): Promise<number> {
  const { sites } = await getJson<SignalsResponse>(`${hubUrl}/v1/signals`);
  const neighbour = sites[0]?.providers.find(({ name }) => name === "neighbour");
  const takenAt = neighbour?.signals.grid_provider_running_requests;
  if (takenAt === undefined) throw new Error("the hub has no reading of the neighbour");
  return performance.now() - takenAt;
}

async function measure({ body, encoding = "identity" }: Trial): Promise<Record<string, number>> {
  const neighbour = await serveHttp((_, response) =>
    response.end(vllmText({ model: "m", running: Math.round(performance.now()), waiting: 0, kv: 0 })),
  );
  const huge = await serveHttp((_, response) =>
    response.writeHead(200, { "content-encoding": encoding }).end(body),
  );
  const { url: nats } = await startNats();
  const hub = await startHub({ nats });
  const providers = { neighbour: neighbour.url, ...(body && { huge: huge.url }) };
  const agent = await startAgent({ site: "bench", nats, providers });

  let worstMs = await eventually(() => readingAgeMs(hub.url));
  for (const end = performance.now() + trialMs; performance.now() < end; await setTimeout(pollMs)) {
    worstMs = Math.max(worstMs, await readingAgeMs(hub.url));
  }
  const scrapes = { grid_provider: "huge", result: "success" };
  return {
    "peak MB": Math.round(peakMB(agent.pid)),
    "neighbour's worst age, ms": Math.round(worstMs),
    "huge bodies read": (await scrape(agent.url)).value("grid_provider_scrape_total", scrapes) ?? 0,
  };
}

const results: Record<string, Record<string, number>> = {};
for (const trial of trials) {
  const cleanUp = cleanupScope();
  results[trial.name] = await measure(trial).finally(cleanUp);
}
console.table(results);
console.log(
  `${trialMs / 1000} s each, at the default interval of 1 s; load average ${loadavg()[0]?.toFixed(1)}`,
);
