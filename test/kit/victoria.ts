import { join } from "node:path";
import { eventually } from "./eventually.ts";
import { tempDir } from "./files.ts";
import { freePort, getJson } from "./http.ts";
import { requireProgram, TestProcess } from "./process.ts";

export interface VictoriaProgram {
  /** The origin, with no path. */
  readonly url: string;
  readonly process: TestProcess;
}

export type QueryResult = [labels: Record<string, string>, value: number][];

export interface VictoriaMetrics extends VictoriaProgram {
  readonly remoteWriteUrl: string;
  /** An instant query. A sample shows a second or two after it was written, so poll. */
  query(expression: string): Promise<QueryResult>;
}

interface QueryAnswer {
  readonly data: { readonly result: { metric: Record<string, string>; value: [number, string] }[] };
}

/** These programs do not log a port that they picked, so one is picked for them, again if it gets taken. */
export async function startVictoriaProgram(name: string, args: readonly string[]): Promise<VictoriaProgram> {
  const program = requireProgram(name);
  for (;;) {
    const address = `127.0.0.1:${await freePort()}`;
    const process = new TestProcess(program, [...args, `-httpListenAddr=${address}`]);
    const url = `http://${address}`;
    const listening = await eventually(async () => {
      if (!process.running) return false;
      await fetch(`${url}/health`, { method: "HEAD", signal: AbortSignal.timeout(5000) });
      return true;
    });
    if (listening) return { url, process };
    if (!process.stderr.includes("address already in use"))
      throw new Error(`${name} ended:\n${process.stderr}`);
  }
}

/** Answers with the newest samples, which by default it would hold back for 30 s. */
export async function startVictoriaMetrics(): Promise<VictoriaMetrics> {
  const { url, process } = await startVictoriaProgram("victoria-metrics", [
    `-storageDataPath=${tempDir()}`,
    "-search.latencyOffset=0s",
    "-search.disableCache",
    "-memory.allowedBytes=128MiB",
  ]);
  return { url, process, remoteWriteUrl: `${url}/api/v1/write`, query: (query) => instantQuery(url, query) };
}

export async function instantQuery(url: string, query: string): Promise<QueryResult> {
  const { data } = await getJson<QueryAnswer>(`${url}/api/v1/query?${new URLSearchParams({ query })}`);
  return data.result.map(({ metric, value }) => [metric, Number(value[1])]);
}

export function startVmagent(configText: string, remoteWriteUrl: string): Promise<VictoriaProgram> {
  const directory = tempDir({ "scrape.yaml": configText });
  return startVictoriaProgram("vmagent", [
    `-promscrape.config=${join(directory, "scrape.yaml")}`,
    `-remoteWrite.url=${remoteWriteUrl}`,
    `-remoteWrite.tmpDataPath=${join(directory, "queue")}`,
    "-remoteWrite.flushInterval=200ms",
    "-memory.allowedBytes=64MiB",
  ]);
}
