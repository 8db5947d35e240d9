import { randomInt } from "node:crypto";
import { EventEmitter } from "node:events";
import type { Logger } from "@gridsig/runtime";
import { type Cancel, type Clock, systemClock } from "@gridsig/runtime";
import { type NatsConnection, PermissionViolationError, type Subscription } from "@nats-io/transport-node";
import { setDozing } from "./client-internals.ts";
import { diagnose } from "./diagnosis.ts";
import type { Dialled, DialOptions } from "./dial.ts";
import { pause, redial, redialMs } from "./redial.ts";

export interface BrokerLinkOptions extends DialOptions {
  readonly clock: Clock;
  readonly log: Logger;
}

/** A handler never sees a reply subject or headers: a sender controls both, and neither is to be acted on. */
export type MessageHandler = (subject: string, payload: Uint8Array) => void;

export interface Denial {
  readonly operation: "publish" | "subscription";
  readonly subject: string;
}

interface Interest {
  readonly subject: string;
  readonly handler: MessageHandler;
  subscription?: Subscription;
}

/** How long the last writes may take to leave when the link stops. */
const partingMs = 500;
const maxLoggedCauses = 128;

/**
 * A connection to the broker that comes back by itself. Subscriptions outlive it; messages do not, since
 * nothing is queued while it is down. `connect` fires after each connection, with the subscriptions in place.
 */
export class BrokerLink extends EventEmitter<{ connect: []; disconnect: []; denied: [Denial] }> {
  readonly #options: BrokerLinkOptions;
  readonly #interests = new Set<Interest>();
  readonly #stopping = new AbortController();
  readonly #logged = new Set<string>();
  readonly #running: Promise<void>;
  #connection: NatsConnection | undefined;

  constructor(options: BrokerLinkOptions) {
    super();
    this.#options = options;
    this.#running = this.#stayConnected();
  }

  get connected(): boolean {
    return this.#connection !== undefined;
  }

  /** For JetStream. Each connection is a new one, so hold it no longer than until `disconnect`. */
  get connection(): NatsConnection | undefined {
    return this.#connection;
  }

  subscribe(subject: string, handler: MessageHandler): Cancel {
    const interest: Interest = { subject, handler };
    this.#interests.add(interest);
    this.#attach(interest);
    return () => {
      this.#interests.delete(interest);
      interest.subscription?.unsubscribe();
    };
  }

  /** False if the message was dropped for want of a connection. Throws if it is over the broker's limit. */
  publish(subject: string, payload: string | Uint8Array = ""): boolean {
    if (!this.#connection || this.#connection.isClosed()) return false;
    this.#connection.publish(subject, payload);
    return true;
  }

  /** True once the broker has read all that was sent; false if the connection ends first. */
  flush(): Promise<boolean> {
    const connection = this.#connection;
    if (!connection) return Promise.resolve(false);
    return new Promise((resolve) => {
      // The client leaves a flush pending for ever when its connection closes.
      const settle = (flushed: boolean): void => {
        this.off("disconnect", lost);
        resolve(flushed);
      };
      const lost = (): void => settle(false);
      this.on("disconnect", lost);
      connection.flush().then(() => settle(true), lost);
    });
  }

  /**
   * While it dozes, messages are read only on the way to the answer to a flush or a request. Says whether it does.
   * A new connection is awake.
   */
  doze(dozing: boolean): boolean {
    return this.#connection !== undefined && setDozing(this.#connection, dozing);
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#running;
  }

  async #stayConnected(): Promise<void> {
    const { settings, clock } = this.#options;
    const { servers } = settings;
    const { signal } = this.#stopping;
    const options = { ...this.#options, failed: this.#logFailure.bind(this) };
    let first = randomInt(servers.length);
    while (!signal.aborted) {
      const dialled = await redial([...servers.slice(first), ...servers.slice(0, first)], options, signal);
      if (!dialled || signal.aborted) return dialled?.line.hangUp();
      const since = clock.now();
      await this.#serve(dialled);
      first = servers.indexOf(dialled.server) + 1;
      // After a connection that held, the next server is tried at once: losing one node costs no snapshot.
      if (clock.now() - since <= redialMs.most) await pause(clock, signal);
    }
  }

  #logFailure(server: string, error: unknown): void {
    const diagnosis = diagnose(error, this.#options.settings);
    const key = `${server} ${diagnosis.cause}`;
    if (this.#logged.has(key)) return;
    if (this.#logged.size >= maxLoggedCauses) this.#logged.clear();
    this.#logged.add(key);
    this.#options.log.warn({ server, ...diagnosis }, "cannot reach the broker; retrying");
  }

  async #serve(dialled: Dialled): Promise<void> {
    const { server, connection, line } = dialled;
    const { log, settings } = this.#options;
    const { signal } = this.#stopping;
    const part = (): void => {
      const cancel = systemClock.after(partingMs, () => line.hangUp());
      void connection.close().finally(cancel);
    };
    signal.addEventListener("abort", part);
    const watching = this.#watch(dialled);
    this.#logged.clear();
    this.#connection = connection;
    for (const interest of this.#interests) this.#attach(interest);
    log.info({ server }, "connected to the broker");
    this.emit("connect");

    const error = (await connection.closed()) ?? (await watching) ?? line.error ?? "it closed the connection";
    this.#connection = undefined;
    signal.removeEventListener("abort", part);
    line.hangUp();
    if (!signal.aborted) log.warn({ server, cause: diagnose(error, settings).cause }, "lost the broker");
    this.emit("disconnect");
  }

  /** Ends with the connection, and says why if it was given up for dead. */
  async #watch({ connection, line }: Dialled): Promise<string | undefined> {
    let cause: string | undefined;
    let overLimit = false;
    for await (const status of connection.status()) {
      if (status.type === "staleConnection") {
        cause = "it stopped answering pings";
        // The client would wait for the silent end to agree to close.
        line.hangUp();
      } else if (status.type === "error" && status.error instanceof PermissionViolationError) {
        // A forbidden publish succeeds, and so does its flush: the refusal shows only here.
        const { operation, subject } = status.error;
        this.emit("denied", { operation, subject });
      } else if (
        status.type === "error" &&
        /maximum subscriptions/i.test(status.error.message) &&
        !overLimit
      ) {
        overLimit = true;
        this.#options.log.error(
          { fix: "raise max_subscriptions, or the account's limit, to 4096 or more" },
          "the broker refuses further subscriptions, so some messages will not arrive",
        );
      }
    }
    return cause;
  }

  #attach(interest: Interest): void {
    if (!this.#connection || this.#connection.isClosed()) return;
    const { subject, handler } = interest;
    const { log } = this.#options;
    interest.subscription = this.#connection.subscribe(subject, {
      callback: (error, message) => {
        if (error) return log.warn({ subject, cause: error.message }, "the broker ended a subscription");
        try {
          handler(message.subject, message.data);
        } catch (err) {
          // Thrown into the client, it would end the reading of every later message.
          log.error({ subject, err }, "a message could not be handled");
        }
      },
    });
  }
}
