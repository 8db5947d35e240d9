import { isDeepStrictEqual } from "node:util";
import type { ReadinessReason, ScrapeResult, SnapshotProvider } from "@gridsig/contract";
import type { Clock, Logger } from "@gridsig/runtime";
import { type ProviderOptions, ProviderState } from "./derive/index.ts";
import { Scraper, type ScraperSettings } from "./scrape/scraper.ts";
import type { ProviderSettings } from "./settings/index.ts";

/** One provider of the site: it scrapes the endpoints, counts the results, and reports what they come to. */
export class Provider {
  readonly name: string;
  readonly scrapes = new Map<ScrapeResult, number>();
  /** On the monotonic clock. */
  lastSuccessAt: number | undefined;

  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #underWay = new Map<string, Promise<void>>();
  #settings: ProviderSettings;
  #stateOptions: ProviderOptions;
  #state: ProviderState;
  #scraper: Scraper;
  #loggedReason: ReadinessReason = "AwaitingFirstScrape";
  #loggedNotReady = false;

  constructor(settings: ProviderSettings, intervalMs: number, clock: Clock, log: Logger) {
    this.name = settings.name;
    this.#clock = clock;
    this.#log = log.child({ provider: settings.name });
    this.#settings = settings;
    this.#stateOptions = stateOptions(settings, intervalMs);
    this.#state = new ProviderState(this.#stateOptions, clock);
    this.#state.setEndpoints(settings.metrics);
    this.#scraper = new Scraper(settings, clock);
  }

  /** A new replica, token file or address leaves the verdict, the window and the counters as they are. */
  reconfigure(settings: ProviderSettings, intervalMs: number): void {
    const options = stateOptions(settings, intervalMs);
    const sameState = isDeepStrictEqual(options, this.#stateOptions);
    if (!sameState || !isDeepStrictEqual(scraperSettings(settings), scraperSettings(this.#settings))) {
      void this.close();
      this.#scraper = new Scraper(settings, this.#clock);
    }
    if (!sameState) this.#state = new ProviderState(options, this.#clock);
    this.#state.setEndpoints(settings.metrics);
    this.#stateOptions = options;
    this.#settings = settings;
  }

  /** Scrapes each endpoint that is not still busy with an earlier scrape, and waits for them all. */
  async scrape(): Promise<void> {
    await Promise.all(this.#settings.metrics.map((url) => this.#underWay.get(url) ?? this.#start(url)));
  }

  report(): SnapshotProvider {
    const report = this.#state.report();
    const { reason, message, signals } = report;
    if (reason !== this.#loggedReason) {
      const fields = { reason, was: this.#loggedReason, detail: message };
      const ready = signals.grid_provider_ready;
      if (ready === 0 && !this.#loggedNotReady) this.#log.warn(fields, "provider is not ready");
      else this.#log.info(fields, ready === 1 ? "provider is ready" : "provider's reason changed");
      this.#loggedReason = reason;
      this.#loggedNotReady = ready === 0;
    }
    return { name: this.name, baseUrl: this.#settings.baseUrl, ...report };
  }

  /** The scrapes that this ends are no failures of the provider, and count for nothing. */
  close(): Promise<void> {
    this.#underWay.clear();
    return this.#scraper.close();
  }

  #start(url: string): Promise<void> {
    // The start is the earliest moment at which the engine can have taken its reading.
    const takenAt = this.#clock.now();
    const scrape: Promise<void> = this.#scraper
      .scrape(url, this.#state.wanted)
      .then((outcome) => {
        if (this.#underWay.get(url) !== scrape) return;
        this.#underWay.delete(url);
        const result = this.#state.record(url, outcome, takenAt);
        this.scrapes.set(result, (this.scrapes.get(result) ?? 0) + 1);
        if (result === "success") this.lastSuccessAt = this.#clock.now();
        if (!outcome.ok)
          this.#log.debug({ host: new URL(url).host, result, cause: outcome.message }, "scrape failed");
      })
      // Whatever one provider's answer provokes, the others carry on.
      .catch((err: unknown) => this.#log.error({ err }, "a scrape could not be read"));
    this.#underWay.set(url, scrape);
    return scrape;
  }
}

function stateOptions(settings: ProviderSettings, intervalMs: number): ProviderOptions {
  const { engine, pool, maxRunning, models, staleAfterMs } = settings;
  return { engine, pool, maxRunning, models, staleAfterMs, intervalMs };
}

function scraperSettings({ timeoutMs, tokenFile, tls }: ProviderSettings): ScraperSettings {
  return { timeoutMs, tokenFile, tls };
}
