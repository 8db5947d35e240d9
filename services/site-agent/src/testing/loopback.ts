import { once } from "node:events";
import { createServer, type IncomingMessage, type RequestListener } from "node:http";
import { createServer as createTlsServer, type ServerOptions } from "node:https";
import type { Server, Socket } from "node:net";
import { onTestFinished } from "vitest";

export interface Listening {
  readonly port: number;
  /** The connections that are open now. */
  readonly sockets: ReadonlySet<Socket>;
  close(): void;
}

export interface Served extends Listening {
  readonly origin: string;
  readonly url: string;
  readonly requests: readonly IncomingMessage[];
}

/** Listens on a free loopback port until the test ends. */
export async function listenOnLoopback(server: Server): Promise<Listening> {
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => {
    sockets.add(socket);
    socket.on("close", () => sockets.delete(socket)).on("error", () => {});
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const address = server.address();
  if (typeof address !== "object" || !address) throw new Error("the server has no port");
  const close = (): void => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(close);
  return { port: address.port, sockets, close };
}

export async function serve(answer: RequestListener, tls?: ServerOptions): Promise<Served> {
  const requests: IncomingMessage[] = [];
  const server = tls ? createTlsServer(tls, answer) : createServer(answer);
  server.on("request", (request: IncomingMessage) => requests.push(request));
  const listening = await listenOnLoopback(server);
  const origin = `${tls ? "https" : "http"}://127.0.0.1:${listening.port}`;
  return { ...listening, origin, url: `${origin}/metrics`, requests };
}
