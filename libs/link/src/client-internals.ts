// All that gridsig takes from outside the NATS client's documented API. The client's version is pinned for it.
import type { Socket } from "node:net";
import { TLSSocket } from "node:tls";
import { version } from "@gridsig/runtime";
import {
  type ConnectionOptions,
  deferred,
  type NatsConnection,
  NatsConnectionImpl,
  setTransportFactory,
  type Transport,
} from "@nats-io/transport-node";
import type { Lender } from "./lender.ts";
import { readByTurn } from "./read-by-turn.ts";

/** Logs in over a socket that is already open, from which the broker's greeting has been read. */
export async function connectOver(
  socket: Socket,
  greeting: Uint8Array,
  options: ConnectionOptions,
  lender?: Lender,
): Promise<NatsConnection> {
  let connected: NatsConnection | undefined;
  // A subscriber is done with its message when it returns. Whoever made a request may keep the answer.
  const mayBorrow = (): boolean =>
    connected instanceof NatsConnectionImpl && connected.protocol.muxSubscriptions.size() === 0;
  const chunks = lender?.chunks(socket, mayBorrow) ?? readByTurn(socket);
  setTransportFactory({ factory: () => new SocketTransport(socket, greeting, chunks) });
  connected = await NatsConnectionImpl.connect(options);
  return connected;
}

/** While it dozes, a connection reads only when it awaits an answer. Says whether it does: one over a WebSocket cannot. */
export function setDozing(connection: NatsConnection, dozing: boolean): boolean {
  if (!(connection instanceof NatsConnectionImpl)) return false;
  const { protocol } = connection;
  if (!(protocol.transport instanceof SocketTransport)) return false;
  const awaitsAnswer = (): boolean => protocol.pongs.length > 0 || protocol.muxSubscriptions.size() > 0;
  protocol.transport.readOnlyWhile(dozing ? awaitsAnswer : always);
  return dozing;
}

const always = (): boolean => true;

class SocketTransport implements Transport {
  readonly lang = "gridsig";
  readonly version = version;
  readonly #socket: Socket;
  readonly #greeting: Uint8Array;
  readonly #chunks: AsyncIterable<Uint8Array>;
  readonly #closed = deferred<void>();
  #mustRead = always;

  constructor(socket: Socket, greeting: Uint8Array, chunks: AsyncIterable<Uint8Array>) {
    this.#socket = socket;
    this.#greeting = greeting;
    this.#chunks = chunks;
  }

  get isClosed(): boolean {
    return this.#socket.destroyed;
  }

  async connect(): Promise<void> {}

  async *[Symbol.asyncIterator](): AsyncIterableIterator<Uint8Array> {
    try {
      yield this.#greeting;
      for await (const chunk of this.#chunks) {
        yield chunk;
        if (!this.#mustRead()) this.#socket.pause();
      }
    } finally {
      // Only now, since the broker's last words say why it closed.
      this.#closed.resolve();
    }
  }

  readOnlyWhile(mustRead: () => boolean): void {
    this.#mustRead = mustRead;
    this.#readIfNeeded();
  }

  isEncrypted(): boolean {
    return this.#socket instanceof TLSSocket;
  }

  send(frame: Uint8Array): void {
    if (this.#socket.writable) this.#socket.write(frame);
    this.#readIfNeeded();
  }

  async close(error?: Error): Promise<void> {
    if (error) this.#socket.destroy();
    else this.#socket.destroySoon();
    await this.#closed;
  }

  closed(): Promise<void> {
    return this.#closed;
  }

  disconnect(): void {
    this.#socket.destroy();
  }

  discard(): void {
    this.#socket.destroy();
  }

  #readIfNeeded(): void {
    if (this.#socket.isPaused() && this.#mustRead()) this.#socket.resume();
  }
}
