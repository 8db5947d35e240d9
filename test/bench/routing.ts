// A simulation: the same seeded traffic under four routing policies, side by side, each on a fleet of its own.
// Brokers, hubs and agents are real processes. The engines, the gateways and their callers share this one.

import { availableParallelism, loadavg } from "node:os";
import { monitorEventLoopDelay } from "node:perf_hooks";
import type { ChatResult } from "@gridsig/simulator";
import { cleanupScope } from "../kit/index.ts";
import { policies } from "./routing/policies.ts";
import { prepareTrial, type Trial } from "./routing/trial.ts";

/** About one step of an engine. Later than that, engines fall behind and the load is no longer the scenario's. */
const tolerableDelayMs = 60;

interface Row {
  readonly policy: string;
  readonly requests: number;
  readonly failed: number;
  readonly p50Ms: number;
  readonly p99Ms: number;
}

function rowOf(policy: string, results: readonly ChatResult[]): Row {
  const ttftsMs = results.flatMap(({ ttftMs }) => ttftMs ?? []).sort((a, b) => a - b);
  const quantile = (q: number): number =>
    Math.round(ttftsMs[Math.ceil(ttftsMs.length * q) - 1] ?? Number.NaN);
  const failed = results.filter(({ ok }) => !ok).length;
  return { policy, requests: results.length, failed, p50Ms: quantile(0.5), p99Ms: quantile(0.99) };
}

function judge(rows: readonly Row[]): void {
  const p99Of = (name: keyof typeof policies): number =>
    rows.find(({ policy }) => policy === name)?.p99Ms ?? Number.NaN;
  const live = p99Of("client, live");
  const targets = {
    "at most half of round-robin's": live <= p99Of("round-robin") / 2,
    "no worse than any other policy's": rows.every(({ p99Ms }) => live <= p99Ms),
  };
  for (const [target, met] of Object.entries(targets)) {
    console.log(`live p99 ${target}: ${met ? "met" : "missed"}`);
    if (!met) process.exitCode = 1;
  }
}

const seed = Number(process.argv[2] ?? 1);
if (!Number.isSafeInteger(seed)) {
  console.error("usage: npm run bench:routing -- [SEED], where SEED is an integer");
  process.exit(2);
}

const cleanUp = cleanupScope();
// The processes run in groups of their own, which a terminal's Ctrl-C does not reach.
for (const signal of ["SIGINT", "SIGTERM"])
  process.on(signal, () => cleanUp().finally(() => process.exit(1)));

try {
  const trials = new Map<string, Trial>();
  for (const [name, policy] of Object.entries(policies)) trials.set(name, await prepareTrial(policy, seed));
  console.error("The fleets are up. Traffic runs for about two minutes.");
  const delay = monitorEventLoopDelay();
  delay.enable();
  const rows = await Promise.all([...trials].map(async ([name, trial]) => rowOf(name, await trial.run())));
  console.log(`Simulated time to first token, seed ${seed}`);
  console.table(rows);
  const machine = `load average ${loadavg()[0]?.toFixed(1)} on ${availableParallelism()} cores`;
  const delayMs = Math.round(delay.percentile(99) / 1e6);
  console.log(`${machine}; event loop delay p99 ${delayMs} ms`);
  if (delayMs <= tolerableDelayMs) {
    judge(rows);
  } else {
    console.log("no verdict: the machine was too busy for the engines to keep their speed");
    process.exitCode = 1;
  }
} finally {
  await cleanUp();
}
