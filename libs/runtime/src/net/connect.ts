import type { LookupAddress } from "node:dns";
import { connect, type OnReadOpts, type Socket } from "node:net";
import type { Cancel, Clock } from "../clock.ts";

/** How long an address has to itself before the next is tried too, as in RFC 8305. */
const headStartMs = 250;

export interface ConnectOptions {
  readonly clock: Clock;
  /** Ends the attempts. It has no hold on the socket that won. */
  readonly signal: AbortSignal;
  /** As for `net.connect`. */
  readonly onread?: OnReadOpts | undefined;
}

/**
 * The first connection that any of the addresses gives, or else the first one's error. Node's own
 * `autoSelectFamily` drops an attempt when it starts the next, so over a long round trip only the last can win.
 */
export function connectToAny(
  addresses: readonly LookupAddress[],
  port: number,
  { clock, signal, onread }: ConnectOptions,
): Promise<Socket> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const untried = byTurns(addresses);
    const attempts = new Map<Socket, Error | undefined>();
    let cancelNext: Cancel | undefined;

    function end(winner?: Socket): void {
      cancelNext?.();
      signal.removeEventListener("abort", abort);
      for (const socket of attempts.keys()) if (socket !== winner) socket.destroy();
    }

    function abort(): void {
      end();
      reject(signal.reason);
    }

    function tryNext(): void {
      cancelNext?.();
      const next = untried.shift();
      if (next) attempt(next.address);
      else if ([...attempts.values()].every(Boolean)) {
        end();
        reject(attempts.values().next().value ?? new Error("the name has no address"));
      }
    }

    function attempt(host: string): void {
      const socket = connect({ host, port, noDelay: true, onread });
      const failed = (error: Error): void => {
        attempts.set(socket, error);
        tryNext();
      };
      attempts.set(socket, undefined);
      socket.once("error", failed).once("connect", () => {
        end(socket);
        resolve(socket.off("error", failed));
      });
      if (untried.length > 0) cancelNext = clock.after(headStartMs, tryNext);
    }

    signal.addEventListener("abort", abort);
    tryNext();
  });
}

/** The families take turns, so that a broken one costs one head start and not one for each of its addresses. */
function byTurns(addresses: readonly LookupAddress[]): LookupAddress[] {
  const preferred = addresses.filter(({ family }) => family === addresses[0]?.family);
  const others = addresses.filter((address) => !preferred.includes(address));
  return [...preferred.flatMap((address) => [address, ...others.splice(0, 1)]), ...others];
}
