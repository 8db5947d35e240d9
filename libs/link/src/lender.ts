import type { OnReadOpts, Socket } from "node:net";

/** Large, since the client copies a message that two reads divide. */
const bufferBytes = 512 * 1024;
let shared: Buffer | undefined;

/**
 * Reads a socket without TLS into a buffer that all such sockets share. At 100 MB a second, a new buffer for each read
 * has V8 collect the whole heap every few seconds.
 */
export class Lender {
  /** For `net.connect`. */
  readonly onread: OnReadOpts;
  /** Returns whether to read on. */
  #take: (chunk: Buffer) => boolean = () => false;

  constructor() {
    shared ??= Buffer.allocUnsafeSlow(bufferBytes);
    const buffer = shared;
    this.onread = { buffer, callback: (length) => this.#take(buffer.subarray(0, length)) };
  }

  /** Call as soon as it has connected. Until `chunks` takes over, the socket then reads as any stream does. */
  feed(socket: Socket): void {
    this.#take = (chunk) => socket.push(Buffer.from(chunk));
  }

  /**
   * A chunk is the shared buffer itself if the reader is waiting for it and `mayBorrow` says so, and otherwise a copy.
   * Node settles promises between two reads, so such a reader has had it before it is overwritten.
   */
  async *chunks(socket: Socket, mayBorrow: () => boolean): AsyncGenerator<Buffer> {
    const early: Buffer | null = socket.read();
    const waiting = early ? [early] : [];
    let wake: (() => void) | undefined;
    this.#take = (chunk) => {
      waiting.push(wake && mayBorrow() ? chunk : Buffer.from(chunk));
      wake?.();
      wake = undefined;
      return true;
    };
    socket.on("close", () => wake?.()).resume();
    while (waiting.length > 0 || !socket.destroyed) {
      const chunk = waiting.shift();
      if (chunk) yield chunk;
      else {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      }
    }
  }
}
