import { STATUS_CODES } from "node:http";
import { clip, printable } from "@gridsig/contract";
import { codeOf, messageOf } from "@gridsig/runtime";
import type { ScrapeFailure } from "../../records.ts";

/** Its message travels to the hub in snapshots, so it never holds a credential, a query or a body. */
export class ScrapeError extends Error {
  override readonly name = "ScrapeError";
  readonly outcome: ScrapeFailure;

  constructor(result: ScrapeFailure["result"], message: string, httpStatus?: number) {
    super(printable(clip(message, 160)));
    this.outcome = { ok: false, result, message: this.message, httpStatus };
  }
}

class Refused extends ScrapeError {
  override readonly outcome: ScrapeFailure = {
    ok: false,
    result: "connect",
    message: this.message,
    refused: true,
  };

  constructor() {
    super("connect", "connection refused");
  }
}

export class ClosedEarly extends ScrapeError {
  constructor() {
    super("connect", "the connection closed before the answer was complete");
  }
}

export function statusFailure(status: number): ScrapeError {
  const result = status === 401 || status === 403 ? "unauthorized" : "http";
  return new ScrapeError(result, `HTTP ${status} ${STATUS_CODES[status] ?? ""}`.trimEnd(), status);
}

/** Whether the other side has closed the connection. */
export function isHangUp(error: unknown): boolean {
  return error instanceof ClosedEarly || codeOf(error) === "ECONNRESET" || codeOf(error) === "EPIPE";
}

const plainWords: Readonly<Record<string, string>> = {
  ECONNRESET: "connection reset",
  EHOSTUNREACH: "no route to the host",
  ENETUNREACH: "no route to the network",
  ERR_SSL_WRONG_VERSION_NUMBER: "the server does not speak TLS; try http://",
  ERR_SSL_PACKET_LENGTH_TOO_LONG: "the server does not speak TLS; try http://",
};

/** `handshaking` says that the TCP connection stood and TLS was not yet agreed. */
export function classify(error: unknown, handshaking = false): ScrapeError {
  if (error instanceof ScrapeError) return error;
  const code = codeOf(error) ?? "";
  if (code === "ECONNREFUSED") return new Refused();
  const words = plainWords[code] ?? opensslReason(error) ?? messageOf(error);
  if (code === "ETIMEDOUT") {
    return new ScrapeError("timeout", "connecting timed out");
  }
  if (code === "ENOTFOUND" || code.startsWith("EAI_")) {
    return new ScrapeError("dns", `the name does not resolve (${code})`);
  }
  // Under TLS 1.3 a server turns down a client certificate after the client has finished its handshake.
  if (handshaking || code.startsWith("ERR_SSL_")) return new ScrapeError("tls", words);
  return new ScrapeError("connect", words);
}

/** OpenSSL's messages lead with a thread id, which would make one fault read as many. */
export function opensslReason(error: unknown): string | undefined {
  return error instanceof Error && "library" in error && "reason" in error ? String(error.reason) : undefined;
}
