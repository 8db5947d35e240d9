import { createGunzip } from "node:zlib";
import { quote } from "@gridsig/contract";
import { ScrapeError } from "./scrape-error.ts";

export interface BodySource {
  pause(): void;
  resume(): void;
}

export interface BodySink {
  chunk(bytes: Buffer): void;
  end(): void;
  fail(error: unknown): void;
}

export interface BodyDecoder {
  write(bytes: Buffer): void;
  end(): void;
  destroy(): void;
}

/** A fast socket delivers megabytes in one turn of the event loop, while every other provider waits. */
const bytesPerTurn = 128 * 1024;

export function overCap(maxBytes: number): ScrapeError {
  return new ScrapeError("body_cap", `the body is over ${maxBytes / 2 ** 20} MiB`);
}

export function isPlain(encoding: string): boolean {
  return encoding === "" || encoding === "identity";
}

/** Hands a body to `sink` as it arrives, inflated and capped. No more than a chunk of it is ever held. */
export function decodeBody(
  encoding: string,
  maxBytes: number,
  source: BodySource,
  sink: BodySink,
): BodyDecoder {
  let total = 0;
  const take = (bytes: Buffer): void => {
    total += bytes.length;
    try {
      if (total > maxBytes) throw overCap(maxBytes);
      sink.chunk(bytes);
    } catch (error) {
      sink.fail(error);
    }
  };
  if (isPlain(encoding)) {
    return { write: inTurns(take, source), end: sink.end, destroy: () => {} };
  }
  if (encoding !== "gzip" && encoding !== "x-gzip") {
    throw new ScrapeError("http", `the body is encoded as ${quote(encoding)}, and only gzip was asked for`);
  }
  // Each chunk is inflated on another thread, which gives the others their turn.
  const gunzip = createGunzip({ chunkSize: 64 * 1024 })
    .on("data", take)
    .on("drain", () => source.resume())
    .on("end", sink.end)
    .on("error", (error) => sink.fail(new ScrapeError("http", `the gzip body is broken: ${error.message}`)));
  return {
    write: (bytes) => {
      // The bytes are only lent.
      if (!gunzip.write(Buffer.from(bytes))) source.pause();
    },
    end: () => gunzip.end(),
    destroy: () => gunzip.destroy(),
  };
}

function inTurns(take: (bytes: Buffer) => void, source: BodySource): (bytes: Buffer) => void {
  let taken = 0;
  return (bytes) => {
    take(bytes);
    taken += bytes.length;
    if (taken < bytesPerTurn) return;
    taken = 0;
    source.pause();
    setImmediate(() => source.resume());
  };
}
