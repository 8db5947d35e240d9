import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import type { Duplex } from "node:stream";
import { onCleanup } from "./cleanup.ts";

export interface ConnectProxy {
  readonly port: number;
  /** The `host:port` of each tunnel that it allowed. */
  readonly tunnels: readonly string[];
}

/** An HTTP proxy that takes every host to be 127.0.0.1. With `login` (`user:password`) it demands that. */
export async function startConnectProxy(login?: string): Promise<ConnectProxy> {
  const tunnels: string[] = [];
  const sockets: Duplex[] = [];
  const own = (socket: Duplex): void => void sockets.push(socket.on("error", () => {}));
  const server = createServer((_request, response) => response.writeHead(405).end());
  server.on("connect", ({ url = "", headers }, client) => {
    own(client);
    if (login && headers["proxy-authorization"] !== `Basic ${Buffer.from(login).toString("base64")}`) {
      client.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
      return;
    }
    tunnels.push(url);
    const target = connect(Number(url.split(":").at(-1)), "127.0.0.1", () => {
      client.write("HTTP/1.1 200 Connection Established\r\n\r\n");
      client.pipe(target).pipe(client);
    });
    own(target.on("close", () => client.end()));
    client.on("close", () => target.end());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onCleanup(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  const address = server.address();
  if (address === null || typeof address === "string") throw new Error("the proxy has no port");
  return { port: address.port, tunnels };
}
