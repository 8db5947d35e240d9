import { isIP, type Socket } from "node:net";
import { connect as connectTls, type SecureContext, type TLSSocket } from "node:tls";
import { Connection, type Receiver, type Transfer } from "./connection.ts";
import { bareHostname, type Connector } from "./connector.ts";

export interface PoolOptions {
  readonly connector: Connector;
  readonly secureContext: SecureContext | undefined;
  readonly servername: string | undefined;
  /** Called when a server closes a connection without having said that it would. */
  readonly onHangUp?: ((origin: string) => void) | undefined;
}

export interface Request {
  /** They are sent as they are, so no value may hold a line break. */
  readonly headers: Readonly<Record<string, string>>;
  /** Makes it a POST. */
  readonly body?: string;
}

const maxSessions = 100;

/** Sends requests, and keeps their connections. Node's client would take a third of the agent's CPU. */
export class Pool {
  readonly #options: PoolOptions;
  /** By origin, the most recently used last. An origin is listed while it has a connection. */
  readonly #origins = new Map<string, { readonly all: Set<Connection>; idle: Connection[] }>();
  /** The latest TLS session of each origin, which spares the next connection most of its handshake. */
  readonly #sessions = new Map<string, Buffer>();
  #keeps = true;

  constructor(options: PoolOptions) {
    this.#options = options;
  }

  send(url: URL, request: Request, receiver: Receiver): Transfer {
    const connection = this.#origins.get(url.origin)?.idle.pop() ?? this.#open(url);
    return connection.send(messageOf(url, request), receiver);
  }

  /** Closes each connection as soon as no request is on it. */
  drain(): void {
    this.#keeps = false;
    for (const { idle } of this.#origins.values()) for (const connection of idle) connection.destroy();
  }

  destroy(): void {
    this.#keeps = false;
    for (const { all } of this.#origins.values()) for (const connection of all) connection.destroy();
  }

  #open(url: URL): Connection {
    const { connector, onHangUp } = this.#options;
    const { origin } = url;
    const kept = this.#origins.get(origin) ?? { all: new Set(), idle: [] };
    const connection: Connection = new Connection(
      (onread) => connector.open(url, (socket) => this.#secure(socket, url), onread),
      {
        idle: () => (this.#keeps ? kept.idle.push(connection) : connection.destroy()),
        closed: (hungUp) => {
          kept.idle = kept.idle.filter((other) => other !== connection);
          kept.all.delete(connection);
          if (kept.all.size === 0) this.#origins.delete(origin);
          if (hungUp) onHangUp?.(origin);
        },
      },
    );
    kept.all.add(connection);
    this.#origins.set(origin, kept);
    return connection;
  }

  #secure(socket: Socket, url: URL): TLSSocket {
    const host = bareHostname(url);
    const { secureContext, servername = isIP(host) ? "" : host } = this.#options;
    const sessions = this.#sessions;
    const session = sessions.get(url.origin);
    return connectTls({ socket, host, servername, secureContext, session, ALPNProtocols: ["http/1.1"] })
      .on("session", (next: Buffer) => {
        if (sessions.size >= maxSessions) sessions.clear();
        sessions.set(url.origin, next);
      })
      .on("error", () => sessions.delete(url.origin));
  }
}

/** `URL` has escaped whatever could end the request line. */
function messageOf({ pathname, search, host }: URL, { headers, body }: Request): string {
  const method = body === undefined ? "GET" : "POST";
  let head = `${method} ${pathname}${search} HTTP/1.1\r\nhost: ${host}\r\nconnection: keep-alive\r\n`;
  for (const name in headers) head += `${name}: ${headers[name]}\r\n`;
  return body === undefined
    ? `${head}\r\n`
    : `${head}content-length: ${Buffer.byteLength(body)}\r\n\r\n${body}`;
}
