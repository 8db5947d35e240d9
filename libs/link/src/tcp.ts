import type { Socket } from "node:net";
import { isObject, type JsonObject } from "@gridsig/contract";
import type { ConnectionOptions, NatsConnection } from "@nats-io/transport-node";
import { connectOver } from "./client-internals.ts";
import type { TlsMaterial } from "./credentials.ts";
import type { Lender } from "./lender.ts";
import type { Line } from "./line.ts";

export type LogIn = (options: ConnectionOptions) => Promise<NatsConnection>;

const maxGreetingBytes = 64 * 1024;

/** Opens `nats://` or `tls://`, as far as the log-in. */
export async function openTcp(
  line: Line,
  url: URL,
  tls: TlsMaterial | undefined,
  lender?: Lender,
): Promise<LogIn> {
  const plain = await line.open(url, undefined, lender?.onread);
  lender?.feed(plain);
  line.begin("greeting");
  const greeting = await line.step("a wait for the broker's greeting", readGreeting(plain));
  const info = parseGreeting(greeting);
  const offered = Boolean(info.tls_required || info.tls_available);
  if (!offered && (tls || url.protocol === "tls:")) {
    line.begin("TLS");
    throw new Error("the broker does not offer TLS");
  }
  const socket = offered ? await line.secure(plain, url, tls) : plain;
  line.begin("log-in");
  return (options) => connectOver(socket, greeting, options, offered ? undefined : lender);
}

/** The first line alone: what follows it before TLS is nobody's word, and a broker sends nothing that matters. */
async function readGreeting(socket: Socket): Promise<Buffer> {
  let read = Buffer.alloc(0);
  for await (const chunk of socket.iterator({ destroyOnReturn: false })) {
    read = Buffer.concat([read, chunk]);
    const end = read.indexOf("\r\n");
    if (end >= 0) return read.subarray(0, end + 2);
    if (read.length > maxGreetingBytes) return read;
  }
  throw new Error("the connection closed before the broker's greeting");
}

function parseGreeting(greeting: Buffer): JsonObject {
  try {
    const info: unknown = JSON.parse(/^INFO (.*)\r\n$/s.exec(greeting.toString())?.[1] ?? "");
    if (isObject(info) && typeof info.version === "string") return info;
  } catch {
    // Reported below, as is JSON of the wrong shape.
  }
  throw new Error("what answers is not a NATS server");
}
