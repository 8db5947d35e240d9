import { connect, type NatsConnection } from "@nats-io/transport-node";

/** One attempt at one server. */
export function dial(server: string, name: string): Promise<NatsConnection> {
  return connect({
    servers: server,
    name,
    // The link redials. The client's own loop is paced by the wall clock, hides why it fails, and cannot be
    // stopped before its first success.
    reconnect: false,
    ignoreClusterUpdates: true,
    timeout: 3000,
    // Two unanswered pings and the wait for a third: a black hole is noticed in 6 s.
    pingInterval: 2000,
    maxPingOut: 2,
  });
}
