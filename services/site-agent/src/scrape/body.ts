import { createGunzip } from "node:zlib";
import { quote } from "@gridsig/contract";
import type { Dispatcher } from "undici";
import { ScrapeError } from "./scrape-error.ts";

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

export function overCap(maxBytes: number): ScrapeError {
  return new ScrapeError("body_cap", `the body is over ${maxBytes / 2 ** 20} MiB`);
}

/** Hands a body to `sink` as it arrives, inflated and capped. No more than a chunk of it is ever held. */
export function decodeBody(
  encoding: string,
  maxBytes: number,
  source: Dispatcher.DispatchController,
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
  if (encoding === "" || encoding === "identity") return { write: take, end: sink.end, destroy: () => {} };
  if (encoding !== "gzip" && encoding !== "x-gzip") {
    throw new ScrapeError("http", `the body is encoded as ${quote(encoding)}, and only gzip was asked for`);
  }
  const gunzip = createGunzip({ chunkSize: 64 * 1024 })
    .on("data", take)
    .on("drain", () => source.resume())
    .on("end", sink.end)
    .on("error", (error) => sink.fail(new ScrapeError("http", `the gzip body is broken: ${error.message}`)));
  return {
    write: (bytes) => {
      if (!gunzip.write(bytes)) source.pause();
    },
    end: () => gunzip.end(),
    destroy: () => gunzip.destroy(),
  };
}
