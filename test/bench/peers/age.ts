// How old the value is that a reader gets at the centre, from 16 providers that report the clock.

import type { SignalsResponse } from "@gridsig/contract";
import { eventually, getJson } from "../../kit/index.ts";
import { providersAt, startCentre, startWith } from "./centre.ts";
import { poll, quantile, trial } from "./measure.ts";
import { job, startPrometheus, startVictoria, startVmagent } from "./peers.ts";
import { judge, onOff, table } from "./report.ts";
import { serveTargets } from "./serve.ts";
import type { Tls } from "./tls.ts";

const providerCount = 16;
const series = "vllm:num_requests_running";

/** Starts a path from the providers to a centre, and returns how to read their values there. */
type Stack = (urls: string[], tls: Tls | undefined) => Promise<() => Promise<number[]>>;

const gridsig =
  (interval: string): Stack =>
  async (urls, tls) => {
    const { hub, nats } = await startCentre(tls);
    await startWith("agent", { site: "site", interval, nats, providers: providersAt(urls) });
    return async () => {
      const { sites } = await getJson<SignalsResponse>(`${hub.url}/v1/signals`);
      return sites[0]?.providers.flatMap(({ signals }) => signals.grid_provider_running_requests ?? []) ?? [];
    };
  };

const stacks: Record<string, Stack> = {
  gridsig: gridsig("1s"),
  "gridsig at 100 ms": gridsig("100ms"),
  async "Prometheus federation"(urls, tls) {
    const site = await startPrometheus(job(urls, undefined), tls);
    const federate = { honor_labels: true, params: { "match[]": [series] } };
    const centre = await startPrometheus(job([`${site.url}/federate`], tls, federate));
    return () => centre.query(series);
  },
  async "vmagent to VictoriaMetrics"(urls, tls) {
    const centre = await startVictoria(tls);
    await startVmagent(job(urls, undefined), centre.url, tls);
    return () => centre.query(series, Date.now() / 1000 + 1);
  },
};

async function agesMs(tls: Tls | undefined): Promise<Map<string, number[]>> {
  const urls = await serveTargets(providerCount, () => `${series}{model_name="m"} ${performance.now()}\n`);
  const readers = await Promise.all(
    Object.entries(stacks).map(async ([name, start]) => {
      const read = await start(urls, tls);
      async function readAll(): Promise<number[]> {
        const values = await read();
        if (values.length !== providerCount) throw new Error(`${name} has ${values.length} of the providers`);
        return values;
      }
      await eventually(readAll);
      return { name, readAll };
    }),
  );
  const ages = new Map(readers.map(({ name }): [string, number[]] => [name, []]));
  await Promise.all(
    readers.map(({ name, readAll }) =>
      poll(20_000, 12, async () => {
        const values = await readAll();
        ages.get(name)?.push(...values.map((value) => performance.now() - value));
      }),
    ),
  );
  return ages;
}

export async function benchAge(modes: readonly (Tls | undefined)[]): Promise<void> {
  const rows: [string, string, number, number][] = [];
  for (const tls of modes) {
    for (const [name, ages] of await trial(() => agesMs(tls))) {
      rows.push([name, onOff(tls), quantile(ages, 0.5), quantile(ages, 0.99)]);
    }
  }
  table("Age of the value at the centre", ["Path", "TLS", "p50, ms", "p99, ms"], rows);
  for (const [name, tls, p50, p99] of rows) {
    if (name === "gridsig") {
      judge(`p50, TLS ${tls}`, p50, { must: 560, aim: 520 });
      judge(`p99, TLS ${tls}`, p99, { must: 1100, aim: 1010 });
    }
    if (name === "gridsig at 100 ms") judge(`p99 at 100 ms, TLS ${tls}`, p99, { aim: 150 });
  }
}
