import { setImmediate } from "node:timers/promises";
import type { Environment } from "@gridsig/settings";
import { AuthorizationError, ConnectionError, type NatsConnection } from "@nats-io/transport-node";
import { readCredentials } from "./credentials.ts";
import { Lender } from "./lender.ts";
import { type DialStep, Line, stepMs } from "./line.ts";
import type { NatsSettings } from "./settings.ts";
import { openTcp } from "./tcp.ts";
import { openWebSocket } from "./websocket.ts";

export interface DialOptions {
  readonly settings: NatsSettings;
  /** How the broker's monitoring lists this client. */
  readonly name: string;
  /** Where the proxy variables are read; the process's own by default. */
  readonly env?: Environment;
  /** Saves a busy subscriber a sixth of its time, but a payload may be overwritten once its handler has returned. */
  readonly lendsPayloads?: boolean;
  /** Called as each step begins, so the last one is where a dial failed. */
  readonly onStep?: (step: DialStep) => void;
}

export interface Dialled {
  readonly server: string;
  readonly connection: NatsConnection;
  readonly line: Line;
}

/** One attempt at one server. If it fails, or `signal` aborts first, it leaves no socket behind. */
export async function dial(server: string, options: DialOptions, signal: AbortSignal): Promise<Dialled> {
  const { settings, name, env = process.env } = options;
  const { authenticator, tls } = readCredentials(settings);
  const url = new URL(server);
  const websocket = url.protocol.startsWith("ws");
  const line = new Line(options.onStep);
  const hangUp = (): void => line.hangUp();
  signal.addEventListener("abort", hangUp);
  try {
    const lender = options.lendsPayloads ? new Lender() : undefined;
    const logIn = await (websocket ? openWebSocket(line, url, tls, env) : openTcp(line, url, tls, lender));
    // The client's choice of transport is global, and read a few microtasks after it is set. In a turn of the
    // event loop that is ours alone, no other dial comes between.
    await setImmediate();
    const connecting = logIn({
      name,
      ...(authenticator && { authenticator }),
      // The link redials. The client's own loop is paced by the wall clock, hides why it fails, and cannot be
      // stopped before its first success.
      reconnect: false,
      ignoreClusterUpdates: true,
      // Otherwise each request takes a stack trace, in case it fails.
      noAsyncTraces: true,
      timeout: 2 * stepMs,
      // Two unanswered pings and the wait for a third: a black hole is noticed in 6 s.
      pingInterval: 2000,
      maxPingOut: 2,
    });
    return { server, line, connection: await line.step("the log-in", connecting) };
  } catch (error) {
    hangUp();
    if (error instanceof AuthorizationError) throw error;
    // The client calls any early end "connection refused", or nothing at all.
    if (!(error instanceof ConnectionError)) throw line.error ?? error;
    throw (
      line.error ?? new Error(`the connection closed in the ${websocket ? "websocket handshake" : "log-in"}`)
    );
  } finally {
    signal.removeEventListener("abort", hangUp);
  }
}
