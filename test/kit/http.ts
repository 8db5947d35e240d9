import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import { onCleanup } from "./cleanup.ts";

/** The body of a 2xx answer. Any other is an error. */
export async function getText(url: string, init?: RequestInit): Promise<string> {
  const response = await fetch(url, { signal: AbortSignal.timeout(30_000), ...init });
  const body = await response.text();
  if (!response.ok) throw new Error(`${url} answered ${response.status}: ${body}`);
  return body;
}

export async function getJson<Body = unknown>(url: string, init?: RequestInit): Promise<Body> {
  return JSON.parse(await getText(url, init));
}

export interface HttpServer {
  /** The origin, with no path. */
  readonly url: string;
  readonly port: number;
  stop(): Promise<void>;
}

export async function serveHttp(listener: RequestListener, port = 0): Promise<HttpServer> {
  const server = createServer(listener).listen(port, "127.0.0.1");
  await once(server, "listening");
  const address = server.address();
  if (address === null || typeof address === "string") throw new Error("the server has no port");
  const stop = (): Promise<void> =>
    new Promise((resolve) => server.close(() => resolve()).closeAllConnections());
  onCleanup(stop);
  return { url: `http://127.0.0.1:${address.port}`, port: address.port, stop };
}

export interface MetricsServer extends HttpServer {
  /** Changes what the next scrape reads. */
  set(text: string): void;
}

/** Serves fixed text at /metrics, and 404 elsewhere. */
export async function serveMetrics(initial: string, port = 0): Promise<MetricsServer> {
  let text = initial;
  const server = await serveHttp((request, response) => {
    if (request.url !== "/metrics") response.writeHead(404).end();
    else response.writeHead(200, { "content-type": "text/plain; version=0.0.4" }).end(text);
  }, port);
  return {
    ...server,
    set(next) {
      text = next;
    },
  };
}

/** For a program that cannot pick a port and tell it. Another process may take it first, so prefer port 0. */
export async function freePort(): Promise<number> {
  const { port, stop } = await serveHttp(() => {});
  await stop();
  return port;
}
