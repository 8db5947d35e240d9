import type { OnReadOpts, Socket } from "node:net";
import { TLSSocket } from "node:tls";
import { type ResponseHead, ResponseReader, type ResponseSink } from "./response-reader.ts";
import { ClosedEarly, classify, isHangUp } from "./scrape-error.ts";

/** Gets one response, and may throw to fail it. After `end`, `fail` or its transfer's `destroy` it is told nothing more. */
export interface Receiver extends ResponseSink {
  end(): void;
  fail(error: unknown): void;
}

/** A request under way. Once it is over these do nothing, since its connection may carry another. */
export interface Transfer {
  pause(): void;
  resume(): void;
  destroy(): void;
}

export interface ConnectionEvents {
  /** It can take another request. */
  idle(): void;
  /** `hungUp` if the server closed it without having said that it would. */
  closed(hungUp: boolean): void;
}

const idle = { usualMs: 4000, marginMs: 2000, maxMs: 600_000 } as const;

/** Every plain socket reads into this. A buffer for each read would make V8 collect its whole heap every few seconds. */
const readBuffer = Buffer.allocUnsafeSlow(64 * 1024);

/** One HTTP/1.1 connection, which carries one request at a time. */
export class Connection {
  readonly #events: ConnectionEvents;
  #socket: Socket | undefined;
  #current:
    | { readonly request: string; readonly receiver: Receiver; readonly reader: ResponseReader }
    | undefined;
  /** How long it may wait for the next request, by the latest response. */
  #idleMs: number = idle.usualMs;
  #isClosed = false;

  constructor(open: (onread: OnReadOpts) => Promise<Socket>, events: ConnectionEvents) {
    this.#events = events;
    const callback = (length: number): boolean => {
      this.#read(readBuffer.subarray(0, length));
      return true;
    };
    open({ buffer: readBuffer, callback }).then(
      (socket) => this.#attach(socket),
      (error: unknown) => this.#fail(classify(error)),
    );
  }

  /** `request` is the whole message. */
  send(request: string, receiver: Receiver): Transfer {
    const isCurrent = (): boolean => this.#current?.reader === reader;
    const reader: ResponseReader = new ResponseReader({
      head: (head) => {
        this.#idleMs = idleMsAfter(head);
        receiver.head(head);
      },
      body: (bytes) => isCurrent() && receiver.body(bytes),
    });
    this.#current = { request, receiver, reader };
    this.#socket?.ref().write(request);
    return {
      pause: () => isCurrent() && this.#socket?.pause(),
      resume: () => isCurrent() && this.#socket?.resume(),
      destroy: () => isCurrent() && this.#close(),
    };
  }

  /** A request under way fails. */
  destroy(): void {
    if (this.#current) this.#fail(new ClosedEarly());
    else this.#close();
  }

  #attach(socket: Socket): void {
    this.#socket = socket;
    socket
      .on("error", (error) => this.#fail(error, isHangUp(error)))
      .on("end", () => this.#ended())
      .on("close", () => this.destroy())
      .on("timeout", () => this.#current || this.#close());
    // TLS on top of a socket takes no buffer of ours.
    if (socket instanceof TLSSocket) socket.on("data", (bytes: Buffer) => this.#read(bytes));
    if (this.#current) socket.write(this.#current.request);
    else socket.destroy();
  }

  #read(bytes: Buffer): void {
    const current = this.#current;
    try {
      const used = current?.reader.write(bytes) ?? 0;
      // Bytes that nobody asked for must not pass for the next response.
      if (!this.#current) this.#close();
      else if (current?.reader.isComplete) this.#complete(current.receiver, used === bytes.length);
    } catch (error) {
      this.#fail(error);
    }
  }

  #complete(receiver: Receiver, isInStep: boolean): void {
    const socket = this.#socket;
    this.#current = undefined;
    if (socket && isInStep && this.#idleMs > 0) {
      // Each read starts the timeout again.
      if (socket.timeout !== this.#idleMs) socket.setTimeout(this.#idleMs);
      if (socket.isPaused()) socket.resume();
      socket.unref();
      this.#events.idle();
    } else {
      this.#close();
    }
    receiver.end();
  }

  #ended(): void {
    if (!this.#current) this.#close(true);
    else if (this.#current.reader.endsAtClose) this.#complete(this.#current.receiver, false);
    else this.#fail(new ClosedEarly(), true);
  }

  #fail(error: unknown, byServer = false): void {
    const receiver = this.#current?.receiver;
    this.#close(byServer);
    receiver?.fail(error);
  }

  #close(byServer = false): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.#current = undefined;
    this.#socket?.destroy();
    this.#events.closed(byServer && this.#idleMs > 0);
  }
}

/** Less than the server says that it waits, so that we are the ones to close. */
function idleMsAfter({ persistent, headers }: ResponseHead): number {
  if (!persistent) return 0;
  const seconds = /timeout=(\d+)/.exec(headers.get("keep-alive") ?? "")?.[1];
  if (seconds === undefined) return idle.usualMs;
  return Math.max(0, Math.min(Number(seconds) * 1000 - idle.marginMs, idle.maxMs));
}
