import type { LookupAddress } from "node:dns";
import { once } from "node:events";
import { isIP, type OnReadOpts, type Socket } from "node:net";
import { type Clock, codeOf } from "@gridsig/runtime";
import { connectToAny, type Names, systemNames, Turns } from "@gridsig/runtime/net";
import { formatDuration } from "@gridsig/settings";
import type { Reach } from "../../records.ts";
import { classify, ScrapeError } from "./scrape-error.ts";

/** One connector's share of the process's look-ups, however many of its names hang. */
const lookupsAtOnce = 8;
const resolverPatienceMs = 250;
const keepAliveMs = 60_000;
const resetCodes = new Set<string | undefined>(["ECONNRESET", "EPIPE", "ENOTCONN"]);

/** Starts TLS on a connection. */
export type Secure = (socket: Socket) => Socket;

/** An IPv6 address without its brackets. */
export function bareHostname({ hostname }: URL): string {
  return hostname.startsWith("[") ? hostname.slice(1, -1) : hostname;
}

/** Opens the connections of one scraper or probe: the name, then the socket, then TLS. */
export class Connector {
  readonly #timeoutMs: number;
  readonly #clock: Clock;
  readonly #names: Names;
  readonly #turns = new Turns(lookupsAtOnce);
  readonly #queries = new Map<string, Promise<LookupAddress[]>>();
  /** The name for which each connection is waiting, if it is. */
  readonly #unresolved = new Map<AbortSignal, string>();
  /** A pool cannot close a connection that it has not been given. */
  readonly #opening = new Set<AbortController>();
  #closed = false;

  constructor(timeoutMs: number, clock: Clock, names: Names = systemNames) {
    this.#timeoutMs = timeoutMs;
    this.#clock = clock;
    this.#names = names;
  }

  /** `onread` is for a connection without TLS. */
  open(url: URL, secure: Secure, onread?: OnReadOpts): Promise<Socket> {
    const isPlain = url.protocol !== "https:";
    return this.#attempt(url.hostname, async (signal) => {
      const socket = await this.#dial(url, signal, isPlain ? onread : undefined);
      socket.setKeepAlive(true, keepAliveMs);
      return isPlain ? socket : handshake(secure(socket), signal);
    });
  }

  /** Connects, sends nothing, and waits for the other side to close in turn. Never rejects. */
  async knock(url: URL): Promise<Reach> {
    if (this.#closed) return "unknown";
    let socket: Socket | undefined;
    try {
      await this.#attempt(url.hostname, async (signal) => {
        socket = await this.#dial(url, signal);
        await once(socket.end().resume(), "close", { signal });
      });
      return "accepted";
    } catch (error) {
      if (classify(error).outcome.refused) return "refused";
      return resetCodes.has(codeOf(error)) ? "dropped" : "unknown";
    } finally {
      socket?.destroy();
    }
  }

  /** Why a request to the host ran out of time. A resolver's silence is not the engine's. */
  timedOut(hostname: string): ScrapeError {
    const within = `within ${formatDuration(this.#timeoutMs)}`;
    return [...this.#unresolved.values()].includes(hostname)
      ? new ScrapeError("dns", `the name did not resolve ${within}`)
      : new ScrapeError("timeout", `no complete answer ${within}`);
  }

  close(reason: ScrapeError): void {
    this.#closed = true;
    for (const attempt of this.#opening) attempt.abort(reason);
  }

  /** Runs `work` until the timeout, or until the connector closes. */
  #attempt<Value>(hostname: string, work: (signal: AbortSignal) => Promise<Value>): Promise<Value> {
    const attempt = new AbortController();
    const cancel = this.#clock.after(this.#timeoutMs, () => attempt.abort(this.timedOut(hostname)));
    this.#opening.add(attempt);
    return work(attempt.signal).finally(() => {
      cancel();
      this.#opening.delete(attempt);
    });
  }

  async #dial(url: URL, signal: AbortSignal, onread?: OnReadOpts): Promise<Socket> {
    const addresses = await this.#addressesOf(bareHostname(url), signal);
    const defaultPort = url.protocol === "https:" ? 443 : 80;
    return connectToAny(addresses, Number(url.port) || defaultPort, { clock: this.#clock, signal, onread });
  }

  #addressesOf(name: string, signal: AbortSignal): Promise<LookupAddress[]> {
    const patienceMs = Math.min(resolverPatienceMs, this.#timeoutMs / 4);
    this.#unresolved.set(signal, name);
    return new Promise<LookupAddress[]>((resolve, reject) => {
      signal.addEventListener("abort", () => reject(signal.reason));
      this.#names.orLastGood(name, this.#query(name), patienceMs, this.#clock).then(resolve, reject);
    }).finally(() => this.#unresolved.delete(signal));
  }

  #query(name: string): Promise<LookupAddress[]> {
    if (isIP(name)) return this.#names.resolve(name);
    const query =
      this.#queries.get(name) ??
      new Promise<LookupAddress[]>((resolve, reject) => {
        this.#turns.take(async () => this.#closed || this.#names.resolve(name).then(resolve, reject));
      }).finally(() => this.#queries.delete(name));
    this.#queries.set(name, query);
    return query;
  }
}

function handshake(socket: Socket, signal: AbortSignal): Promise<Socket> {
  return new Promise((resolve, reject) => {
    socket.once("secureConnect", () => resolve(socket));
    socket.on("error", (error) => {
      reject(classify(error, true));
      // Node leaves a socket open after a TLS alert.
      socket.destroy(error);
    });
    signal.addEventListener("abort", () => socket.destroy(signal.reason));
  });
}
