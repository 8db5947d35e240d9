import { type Clock, sleep } from "@gridsig/runtime/clock";
import { type ProviderOptions, ProviderState } from "../derive/index.ts";
import { Scraper, type ScraperSettings } from "../scrape/scraper.ts";
import { type Inspected, inspectionOf } from "./inspection.ts";

/** Scrapes the replicas of one provider twice, an interval apart. */
export async function inspectUrls(
  urls: readonly string[],
  options: ProviderOptions,
  settings: ScraperSettings,
  clock: Clock,
): Promise<Inspected> {
  // Readings are judged as of each round, so that waiting for a slow replica does not age the others.
  let now = 0;
  const state = new ProviderState(options, { now: () => now });
  state.setEndpoints(urls);
  const scraper = new Scraper(settings, clock);
  const answered = new Set<string>();
  const failures = new Map<string, string>();

  const scrape = async (url: string): Promise<number> => {
    const outcome = await scraper.scrape(url, state.wanted);
    state.record(url, outcome, now);
    if (outcome.ok) answered.add(url);
    else failures.set(url, outcome.message);
    return outcome.ok ? outcome.exposition.skippedLines : 0;
  };

  try {
    await Promise.all([...urls.map(scrape), sleep(clock, options.intervalMs)]);
    now += options.intervalMs;
    const skippedLines = (await Promise.all(urls.map(scrape))).reduce((a, b) => a + b, 0);
    const unread = urls
      .filter((url) => !answered.has(url))
      // A query string may hold a key.
      .map((url) => `cannot scrape ${url.split("?")[0]}: ${failures.get(url)}`);
    return { inspection: inspectionOf(state, skippedLines), unread };
  } finally {
    await scraper.close();
  }
}
