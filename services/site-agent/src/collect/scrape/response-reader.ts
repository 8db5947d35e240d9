import { ScrapeError, statusFailure } from "./scrape-error.ts";

export interface ResponseHead {
  readonly status: number;
  /** By lower-case name. The values of a repeated header are joined with commas. */
  readonly headers: ReadonlyMap<string, string>;
  /** Whether the connection can carry another request after this response. */
  readonly persistent: boolean;
  /** The body has neither a length nor chunks. */
  readonly endsAtClose: boolean;
}

export interface ResponseSink {
  head(head: ResponseHead): void;
  /** The bytes are lent, and may be overwritten once this returns. */
  body(bytes: Buffer): void;
}

type Part = "status" | "header" | "body" | "chunkSize" | "chunk" | "chunkEnd" | "trailer" | "done";

/** For all the lines between two pieces of body. It is Node's own limit for a head. */
const maxLinesBytes = 16 * 1024;
const lineFeed = 0x0a;
const protocol = "HTTP/";
const statusLine = /^HTTP\/\d\.\d [1-9]\d\d(?: |$)/;
const headerLine = /^[\w!#$%&'*+.^`|~-]+:[\t\x20-\x7e\x80-\xff]*$/;
const chunkSizeLine = /^0*[\da-f]{1,13}[ \t]*(?:;|$)/i;

/** Reads one HTTP/1.1 response as it arrives (RFC 9112), and throws a `ScrapeError` at anything else. */
export class ResponseReader {
  readonly #sink: ResponseSink;
  #part: Part = "status";
  #statusLine = "";
  #headers = new Map<string, string>();
  #openLine = "";
  #linesBytes = 0;
  /** Of the body or the chunk. Infinite for a body that ends with its connection. */
  #bytesLeft = 0;

  constructor(sink: ResponseSink) {
    this.#sink = sink;
  }

  get isComplete(): boolean {
    return this.#part === "done";
  }

  get endsAtClose(): boolean {
    return this.#bytesLeft === Infinity;
  }

  /** Returns how many of the bytes belong to the response. */
  write(bytes: Buffer): number {
    let at = 0;
    while (at < bytes.length && this.#part !== "done") {
      at = this.#bytesLeft > 0 ? this.#readBody(bytes, at) : this.#readLine(bytes, at);
    }
    return at;
  }

  #readBody(bytes: Buffer, start: number): number {
    const end = Math.min(bytes.length, start + this.#bytesLeft);
    this.#linesBytes = 0;
    this.#bytesLeft -= end - start;
    if (this.#bytesLeft === 0) this.#part = this.#part === "chunk" ? "chunkEnd" : "done";
    this.#sink.body(bytes.subarray(start, end));
    return end;
  }

  #readLine(bytes: Buffer, start: number): number {
    const feed = bytes.indexOf(lineFeed, start);
    const end = feed === -1 ? bytes.length : feed;
    const line = this.#openLine + bytes.toString("latin1", start, end);
    // Another protocol's greeting may never end a line.
    if (this.#part === "status" && line !== "\r" && !protocol.startsWith(line.slice(0, protocol.length))) {
      throw malformed("Expected HTTP/");
    }
    const next = feed === -1 ? end : end + 1;
    this.#linesBytes += next - start;
    if (this.#linesBytes > maxLinesBytes) throw new ScrapeError("http", "Headers Overflow Error");
    this.#openLine = feed === -1 ? line : "";
    if (feed !== -1) this.#takeLine(line.endsWith("\r") ? line.slice(0, -1) : line);
    return next;
  }

  #takeLine(line: string): void {
    switch (this.#part) {
      case "status":
        // Some servers send a line break too many after the response before.
        if (line === "") break;
        if (!statusLine.test(line)) throw malformed("Invalid status line");
        this.#statusLine = line;
        this.#part = "header";
        break;
      case "header":
        if (line === "") this.#endHead();
        else this.#addHeader(line);
        break;
      case "chunkSize":
        if (!chunkSizeLine.test(line)) throw malformed("Invalid chunk size");
        this.#bytesLeft = Number.parseInt(line, 16);
        this.#part = this.#bytesLeft > 0 ? "chunk" : "trailer";
        break;
      case "chunkEnd":
        if (line !== "") throw malformed("A chunk is longer than its size");
        this.#part = "chunkSize";
        break;
      default:
        if (line === "") this.#part = "done";
    }
  }

  #addHeader(line: string): void {
    if (!headerLine.test(line)) throw malformed("Invalid header");
    const colon = line.indexOf(":");
    const name = line.slice(0, colon).toLowerCase();
    const value = line.slice(colon + 1).trim();
    const before = this.#headers.get(name);
    this.#headers.set(name, before === undefined ? value : `${before}, ${value}`);
  }

  #endHead(): void {
    const headers = this.#headers;
    const status = Number(this.#statusLine.slice(9, 12));
    if (status === 101) throw statusFailure(status);
    if (status < 200) {
      this.#headers = new Map();
      this.#part = "status";
      return;
    }
    const length = status === 204 || status === 304 ? 0 : bodyLength(headers);
    if (length === "chunked") {
      this.#part = "chunkSize";
    } else {
      this.#bytesLeft = length;
      this.#part = length > 0 ? "body" : "done";
    }
    const connection = headers.get("connection") ?? "";
    const staysOpen =
      !/\bclose\b/i.test(connection) &&
      (this.#statusLine.startsWith("HTTP/1.1") || /\bkeep-alive\b/i.test(connection));
    const { endsAtClose } = this;
    this.#sink.head({ status, headers, persistent: staysOpen && !endsAtClose, endsAtClose });
  }
}

function bodyLength(headers: ResponseHead["headers"]): number | "chunked" {
  const length = headers.get("content-length");
  const coding = headers.get("transfer-encoding");
  if (coding) {
    if (length !== undefined) throw malformed("Both Content-Length and Transfer-Encoding");
    return /(?:^|[ \t,])chunked$/i.test(coding) ? "chunked" : Infinity;
  }
  if (length === undefined) return Infinity;
  if (!/^0*\d{1,15}$/.test(length)) throw malformed("Invalid Content-Length");
  return Number(length);
}

function malformed(reason: string): ScrapeError {
  return new ScrapeError("http", `Response does not match the HTTP/1.1 protocol (${reason})`);
}
