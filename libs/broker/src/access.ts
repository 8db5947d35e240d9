import { subjects } from "@gridsig/contract";
import { UsageError } from "@gridsig/runtime";
import { type ConfigBlock, writeDeadline } from "./config.ts";
import type { RosterEntry } from "./roster.ts";

type Permissions = Readonly<Record<"publish" | "subscribe", { readonly allow: readonly string[] }>>;

function sitePermissions(site: string): Permissions {
  return {
    publish: { allow: [subjects.signals(site)] },
    subscribe: { allow: [subjects.receipts(site), subjects.resync] },
  };
}

/** A hub cannot publish signals, so no reply subject can make it speak for a site. */
const hubPermissions: Permissions = {
  publish: { allow: [subjects.receipts(">"), subjects.resync, subjects.events(">"), "$JS.API.>"] },
  subscribe: { allow: [subjects.allSignals, subjects.events(">"), "_INBOX.>"] },
};

/** Time for a handshake on a slow link. The default of 2 s is a few round trips. */
export const handshakeSeconds = 10;

/** Who may connect to a broker, and what each connection may do and cost. */
export function accessConfig(sites: readonly RosterEntry[], hubKeys: readonly string[]): ConfigBlock {
  const impostor = sites.find(({ keys }) => keys?.some((key) => hubKeys.includes(key)));
  if (impostor) throw new UsageError(`the site ${impostor.name} has a hub's key; give it one of its own`);
  const users = [
    ...[...new Set(hubKeys)].map((nkey) => ({ nkey, permissions: hubPermissions })),
    ...sites.flatMap(({ name, keys = [] }) =>
      keys.map((nkey) => ({ nkey, permissions: sitePermissions(name) })),
    ),
  ];
  if (users.length === 0) {
    throw new UsageError("no site and no hub has a key, and a broker with no users lets anyone in");
  }
  return {
    write_deadline: writeDeadline,
    // Above the largest snapshot, so that one somewhat too large reaches the hub and is counted.
    max_payload: 1024 * 1024,
    // It binds hubs too, which subscribe to each site of their roster, and a reload cannot raise it.
    max_subscriptions: 4096,
    authorization: { timeout: handshakeSeconds, users },
  };
}
