import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { cleanupScope, run } from "../../kit/index.ts";

export interface Usage {
  readonly cores: number;
  readonly peakMB: number;
}

type Pid = number | undefined;

const ticksPerSecond = 100;

/** User and system time of all threads. */
export function cpuSeconds(pid: Pid): number {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]?.split(" ") ?? [];
  return (Number(fields[11]) + Number(fields[12])) / ticksPerSecond;
}

export function peakMB(pid: Pid): number {
  return (Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) * 1024) / 1e6;
}

/** Starts counting. The function that it returns gives the processes' CPU since, and their peak memory ever. */
export function meter(...pids: Pid[]): () => Usage {
  const total = (of: (pid: Pid) => number): number => pids.reduce<number>((sum, pid) => sum + of(pid), 0);
  const [startedAt, before] = [performance.now(), total(cpuSeconds)];
  return () => ({
    cores: (total(cpuSeconds) - before) / ((performance.now() - startedAt) / 1000),
    peakMB: total(peakMB),
  });
}

export function quantile(values: readonly number[], rank: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * rank)] ?? Number.NaN;
}

/** The time to fetch a body of any size, in a process of its own so that no other timing feels it. */
export async function fetchMs(url: string, ...curlArgs: string[]): Promise<number> {
  const flags = ["--silent", "--fail", "--globoff", "--output", "/dev/null", "--write-out", "%{time_total}"];
  const { code, stdout } = await run("curl", [...flags, ...curlArgs, url]);
  if (code !== 0) throw new Error(`curl could not read ${url}: exit status ${code}`);
  return Number(stdout) * 1000;
}

/** The median of the first three fetches, and of the next five, by which V8 has compiled the code that answers. */
export interface ReadTimes {
  readonly firstMs: number;
  readonly laterMs: number;
}

export const notRead: ReadTimes = { firstMs: Number.NaN, laterMs: Number.NaN };

export async function readTimes(url: string): Promise<ReadTimes> {
  const times: number[] = [];
  while (times.length < 8) times.push(await fetchMs(url, "--insecure"));
  return { firstMs: quantile(times.slice(0, 3), 0.5), laterMs: quantile(times.slice(3), 0.5) };
}

/** Calls `read` over and over, at random pauses so that it locks on to no interval. */
export async function poll(forMs: number, meanPauseMs: number, read: () => Promise<void>): Promise<void> {
  for (const end = performance.now() + forMs; performance.now() < end; ) {
    await read();
    await setTimeout(Math.random() * 2 * meanPauseMs);
  }
}

/** Runs one trial, and ends all that it started. */
export async function trial<Result>(body: () => Promise<Result>): Promise<Result> {
  const cleanUp = cleanupScope();
  try {
    return await body();
  } finally {
    await cleanUp();
  }
}
