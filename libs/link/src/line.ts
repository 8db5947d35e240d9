import { once } from "node:events";
import { isIP, type OnReadOpts, type Socket } from "node:net";
import { connect as connectTls, type TLSSocket } from "node:tls";
import { codeOf, messageOf, systemClock } from "@gridsig/runtime";
import { connectToAny, systemNames } from "@gridsig/runtime/net";
import { formatDuration } from "@gridsig/settings";
import type { TlsMaterial } from "./credentials.ts";

/** For each step, not for all, so that a slow link gets through and a dead one is soon tried again. */
export const stepMs = 3000;
/** A resolver waits 5 s for each name server that is down. */
const lookupMs = 20_000;
/** After this long, a name that has resolved before is dialled at its last address. */
const resolverPatienceMs = 1000;

/** In the order of a dial, which takes those that its server needs. */
export type DialStep = "files" | "name" | "TCP" | "proxy" | "greeting" | "TLS" | "websocket" | "log-in";

/** A TLS handshake failed on the other end's certificate. */
export class RejectedCertificate extends Error {
  readonly code: string | undefined;
  readonly issuer: string;

  constructor(error: unknown, issuer: string) {
    super(messageOf(error));
    this.code = codeOf(error);
    this.issuer = issuer;
  }
}

/**
 * The sockets of one connection, from its first packet. The NATS client cannot end a socket that is still in a
 * handshake, or whose writes are stuck; `hangUp` always can.
 */
export class Line {
  readonly #sockets: Socket[] = [];
  readonly #hungUp = new AbortController();
  /** The first error that the system or OpenSSL gave any of its sockets. */
  error: Error | undefined;
  readonly begin: (step: DialStep) => void;

  constructor(onStep: (step: DialStep) => void = () => {}) {
    this.begin = onStep;
  }

  hangUp(): void {
    this.#hungUp.abort();
    for (const socket of this.#sockets.splice(0).reverse()) socket.destroy();
  }

  /** Waits for `work`, but neither past its time nor past `hangUp`. */
  step<Result>(what: string, work: Promise<Result>, limitMs = stepMs): Promise<Result> {
    const { signal } = this.#hungUp;
    return new Promise((resolve, reject) => {
      const giveUp = (): void => reject(new Error(`no answer in ${formatDuration(limitMs)} to ${what}`));
      // Timers run before sockets are read, and the answer may have come while this process was busy.
      const cancel = systemClock.after(limitMs, () => setImmediate(giveUp));
      const abort = (): void => {
        cancel();
        reject(signal.reason);
      };
      work.then(resolve, reject).finally(cancel);
      if (signal.aborted) abort();
      else signal.addEventListener("abort", abort);
    });
  }

  /** `partOf` is the step to blame, where the other end is not the broker. */
  async open(url: URL, partOf?: DialStep, onread?: OnReadOpts): Promise<Socket> {
    const { signal } = this.#hungUp;
    signal.throwIfAborted();
    const host = hostOf(url);
    this.begin(partOf ?? "name");
    const found = systemNames.orLastGood(host, systemNames.resolve(host), resolverPatienceMs, systemClock);
    const addresses = await this.step(`the look-up of ${host}`, found, lookupMs);
    this.begin(partOf ?? "TCP");
    const connected = connectToAny(addresses, portOf(url), { clock: systemClock, signal, onread });
    return this.step(
      `a connection to ${url.host}`,
      connected.then((socket) => this.#own(socket)),
    );
  }

  /** The certificate must name the URL's host, be that a name or an address. */
  async secure(
    socket: Socket,
    url: URL,
    tls: TlsMaterial = { ca: [] },
    step: DialStep = "TLS",
  ): Promise<TLSSocket> {
    this.begin(step);
    const { ca, serverName: host = hostOf(url), ...identity } = tls;
    const secured = this.#own(
      connectTls({
        socket,
        host,
        rejectUnauthorized: true,
        ...identity,
        ...(isIP(host) ? {} : { servername: host }),
        ...(ca.length > 0 ? { ca: [...ca] } : {}),
      }),
    );
    let issuer: string | undefined;
    // Node forgets a certificate as it rejects it.
    secured.prependOnceListener("secure", () => {
      issuer = secured.getPeerCertificate().issuer?.CN?.toString();
    });
    await this.step("the TLS handshake", once(secured, "secureConnect")).catch((error: unknown) => {
      throw issuer && step === "TLS" && secured.authorizationError
        ? new RejectedCertificate(error, issuer)
        : error;
    });
    return secured;
  }

  #own<Owned extends Socket>(socket: Owned): Owned {
    this.#sockets.push(socket);
    socket.on("error", (error) => {
      if ("syscall" in error || "library" in error) this.error ??= error;
    });
    if (this.#hungUp.signal.aborted) this.hangUp();
    return socket;
  }
}

export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[(.*)\]$/, "$1");
}

export function portOf({ port, protocol }: URL): number {
  if (port) return Number(port);
  if (protocol === "nats:" || protocol === "tls:") return 4222;
  return protocol === "wss:" || protocol === "https:" ? 443 : 80;
}
