import { isIPv6 } from "node:net";
import { hostname } from "node:os";
import { quote } from "@gridsig/contract";
import { type HostPort, parseHostPort, UsageError } from "@gridsig/runtime";

export interface Advertised {
  readonly host: string;
  /** Set where a forwarded port differs from the one that the broker binds. */
  readonly port?: number | undefined;
}

const loopbackOfWildcard = new Map([
  ["0.0.0.0", "127.0.0.1"],
  ["::", "::1"],
]);

/** Where a client on this machine reaches a listener. */
export function localHost({ host }: HostPort): string {
  return loopbackOfWildcard.get(host) ?? host;
}

/** Where sites reach the broker: `HOST` or `HOST:PORT` as given, else the listener's host, else this machine's name. */
export function advertisedAddress(advertise: string | undefined, listen: HostPort): Advertised {
  if (advertise === undefined) {
    return { host: loopbackOfWildcard.has(listen.host) ? hostname().toLowerCase() : listen.host };
  }
  const host = isIPv6(advertise) ? `[${advertise}]` : advertise;
  const address = parseHostPort(/:\d+$/.test(host) ? host : `${host}:0`);
  if (!address || loopbackOfWildcard.has(address.host)) {
    throw new UsageError(
      `--advertise is ${quote(advertise)}; it must be the HOST or HOST:PORT that sites dial, such as hub.example.com`,
    );
  }
  return { host: address.host, port: address.port || undefined };
}
