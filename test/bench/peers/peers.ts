// Prometheus and VictoriaMetrics, set for freshness: 1 s scrapes, a 100 ms flush, no query offset and no cache.

import { join } from "node:path";
import { Agent, request } from "undici";
import { eventually, freePort, requireProgram, TestProcess, tempDir, tempFile } from "../../kit/index.ts";
import type { Tls } from "./tls.ts";

export interface Peer {
  readonly url: string;
  readonly pid: number | undefined;
  get(path: string): Promise<string>;
  /** The values of an instant query, at a time in seconds since the epoch or else now. */
  query(expression: string, time?: number): Promise<number[]>;
}

/** A scrape job. Each URL is a target, and all have one scheme. */
export function job(urls: readonly string[], tls: Tls | undefined, rest: object = {}): object {
  const static_configs = urls.map((url, index) => {
    const { host, pathname } = new URL(url);
    return { targets: [host], labels: { __metrics_path__: pathname, target: String(index) } };
  });
  const secured = tls && { scheme: "https", tls_config: { ca_file: tls.certFile } };
  return { job_name: "bench", static_configs, ...secured, ...rest };
}

function scrapeFile(scrapeJob: object): string {
  const global = { scrape_interval: "1s", scrape_timeout: "1s" };
  return tempFile("scrape.yaml", JSON.stringify({ global, scrape_configs: [scrapeJob] }));
}

async function launch(program: string, args: string[], listenFlag: string, tls?: Tls): Promise<Peer> {
  const address = `127.0.0.1:${await freePort()}`;
  const { pid } = new TestProcess(requireProgram(program), [...args, `${listenFlag}=${address}`]);
  const url = `${tls ? "https" : "http"}://${address}`;
  const dispatcher = new Agent({ connect: { ca: tls?.cert } });
  async function get(path: string): Promise<string> {
    const { statusCode, body } = await request(url + path, { dispatcher });
    const text = await body.text();
    if (statusCode !== 200) throw new Error(`${program} answered ${statusCode}: ${text}`);
    return text;
  }
  await eventually(() => get(program === "prometheus" ? "/-/ready" : "/health"));
  return {
    url,
    pid,
    get,
    async query(query, time) {
      const answer = await get(
        `/api/v1/query?${new URLSearchParams({ query, ...(time && { time: `${time}` }) })}`,
      );
      return JSON.parse(answer).data.result.map(({ value }: { value: string[] }) => Number(value[1]));
    },
  };
}

export function startPrometheus(scrapeJob: object, tls?: Tls): Promise<Peer> {
  const web = tls ? { tls_server_config: { cert_file: tls.certFile, key_file: tls.keyFile } } : {};
  const args = [
    `--config.file=${scrapeFile(scrapeJob)}`,
    `--web.config.file=${tempFile("web.yaml", JSON.stringify(web))}`,
    `--storage.tsdb.path=${join(tempDir(), "data")}`,
  ];
  return launch("prometheus", args, "--web.listen-address", tls);
}

export function startVictoria(tls?: Tls): Promise<Peer> {
  const secured = tls ? ["-tls", `-tlsCertFile=${tls.certFile}`, `-tlsKeyFile=${tls.keyFile}`] : [];
  const args = [
    `-storageDataPath=${tempDir()}`,
    "-search.latencyOffset=0s",
    "-search.disableCache",
    ...secured,
  ];
  return launch("victoria-metrics", args, "-httpListenAddr", tls);
}

export function startVmagent(scrapeJob: object, centreUrl: string, tls?: Tls): Promise<Peer> {
  const args = [
    `-promscrape.config=${scrapeFile(scrapeJob)}`,
    `-remoteWrite.url=${centreUrl}/api/v1/write`,
    `-remoteWrite.tmpDataPath=${tempDir()}`,
    "-remoteWrite.flushInterval=100ms",
    ...(tls ? [`-remoteWrite.tlsCAFile=${tls.certFile}`] : []),
  ];
  return launch("vmagent", args, "-httpListenAddr");
}
