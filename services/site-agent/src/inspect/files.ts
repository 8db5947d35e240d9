import { createReadStream } from "node:fs";
import { limits, quote, scrapeResults } from "@gridsig/contract";
import { ExpositionReader, type Wanted } from "@gridsig/exposition";
import { codeOf, messageOf, UsageError } from "@gridsig/runtime/errors";
import { type ProviderOptions, ProviderState, type ScrapeOutcome } from "../derive/index.ts";
import { type Inspection, inspectionOf } from "./inspection.ts";

const causes: Partial<Record<string, string>> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a directory",
  EACCES: "permission is denied",
};

/** Replays files as successive scrapes of one endpoint, an interval apart. `-` is standard input. */
export async function inspectFiles(paths: readonly string[], options: ProviderOptions): Promise<Inspection> {
  let now = 0;
  let skippedLines = 0;
  const state = new ProviderState(options, { now: () => now });
  state.setEndpoints(["file"]);
  for (const [index, path] of paths.entries()) {
    const outcome = await readScrape(path, state.wanted);
    now = index * options.intervalMs;
    state.record("file", outcome, now);
    skippedLines = outcome.ok ? outcome.exposition.skippedLines : 0;
  }
  return inspectionOf(state, skippedLines);
}

async function readScrape(path: string, wanted: Wanted): Promise<ScrapeOutcome> {
  const reader = new ExpositionReader(wanted);
  const chunks: AsyncIterable<Buffer> = path === "-" ? process.stdin : createReadStream(path);
  let bytes = 0;
  try {
    for await (const chunk of chunks) {
      bytes += chunk.length;
      if (bytes > limits.scrapeBodyBytes)
        return { ok: false, result: "body_cap", message: scrapeResults.body_cap };
      reader.write(chunk);
    }
  } catch (error) {
    throw new UsageError(`cannot read ${quote(path)}: ${causes[codeOf(error) ?? ""] ?? messageOf(error)}`);
  }
  return { ok: true, exposition: reader.end() };
}
