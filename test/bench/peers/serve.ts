import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { onCleanup } from "../../kit/index.ts";
import type { Tls } from "./tls.ts";

/** Answers every request with `listener`, and returns the origin. */
export async function serve(listener: RequestListener, tls?: Tls): Promise<string> {
  const server = (tls ? createTlsServer(tls, listener) : createServer(listener)).listen(0, "127.0.0.1", 4096);
  await once(server, "listening");
  onCleanup(() => server.close().closeAllConnections());
  const address = server.address();
  return `${tls ? "https" : "http"}://127.0.0.1:${typeof address === "object" && address?.port}`;
}

/** `count` metrics URLs, which all answer with `body`. */
export async function serveTargets(count: number, body: () => string | Buffer, tls?: Tls): Promise<string[]> {
  const origin = await serve(
    (_request, response) => response.setHeader("content-type", "text/plain; version=0.0.4").end(body()),
    tls,
  );
  return Array.from({ length: count }, (_, index) => `${origin}/${index}/metrics`);
}
