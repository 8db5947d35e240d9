import { randomInt } from "node:crypto";
import { EventEmitter } from "node:events";
import { type NatsConnection, PermissionViolationError, type Subscription } from "@nats-io/transport-node";
import { type Cancel, type Clock, sleep } from "../clock.ts";
import { messageOf } from "../errors.ts";
import type { Logger } from "../logger.ts";
import type { NatsSettings } from "../settings/index.ts";
import { dial } from "./dial.ts";

export interface BrokerLinkOptions {
  readonly settings: NatsSettings;
  /** How the broker's monitoring lists this client. */
  readonly name: string;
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

const redialMs = { least: 250, most: 1000 };

/**
 * A connection to the broker that comes back by itself. Subscriptions outlive it; messages do not, since
 * nothing is queued while it is down. `connect` fires after each connection, with the subscriptions in place.
 */
export class BrokerLink extends EventEmitter<{ connect: []; disconnect: []; denied: [Denial] }> {
  readonly #options: BrokerLinkOptions;
  readonly #interests = new Set<Interest>();
  readonly #stopping = new AbortController();
  #connection: NatsConnection | undefined;

  constructor(options: BrokerLinkOptions) {
    super();
    this.#options = options;
    void this.#stayConnected();
  }

  get connected(): boolean {
    return this.#connection !== undefined;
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

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#connection?.close();
  }

  async #stayConnected(): Promise<void> {
    const { settings, name, clock, log } = this.#options;
    const { signal } = this.#stopping;
    const logged = new Map<string, string>();
    let turn = randomInt(settings.servers.length);
    while (!signal.aborted) {
      // The next server is tried at once, so that losing one node of a cluster costs no snapshot.
      for (let tries = settings.servers.length; tries > 0 && !signal.aborted; tries--) {
        const server = settings.servers[turn++ % settings.servers.length] ?? "";
        try {
          const connection = await dial(server, name);
          logged.clear();
          const since = clock.now();
          await this.#serve(connection, server);
          if (clock.now() - since > redialMs.most) tries = settings.servers.length + 1;
        } catch (error) {
          if (signal.aborted) return;
          const cause = messageOf(error);
          if (logged.get(server) !== cause) log.warn({ server, cause }, "cannot reach the broker; retrying");
          logged.set(server, cause);
        }
      }
      await sleep(clock, randomInt(redialMs.least, redialMs.most), signal);
    }
  }

  async #serve(connection: NatsConnection, server: string): Promise<void> {
    const { log } = this.#options;
    if (this.#stopping.signal.aborted) return connection.close();
    this.#connection = connection;
    void this.#watch(connection);
    for (const interest of this.#interests) this.#attach(interest);
    log.info({ server }, "connected to the broker");
    this.emit("connect");
    const error = await connection.closed();
    this.#connection = undefined;
    if (!this.#stopping.signal.aborted) log.warn({ server, cause: error?.message }, "lost the broker");
    this.emit("disconnect");
  }

  /** A forbidden publish succeeds, and so does its flush: the refusal shows only here. */
  async #watch(connection: NatsConnection): Promise<void> {
    for await (const status of connection.status()) {
      if (status.type !== "error" || !(status.error instanceof PermissionViolationError)) continue;
      const { operation, subject } = status.error;
      this.emit("denied", { operation, subject });
    }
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
