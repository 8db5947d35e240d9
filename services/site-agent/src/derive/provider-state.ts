import {
  clip,
  type Engine,
  limits,
  loadWindowMs,
  type ProviderSignals,
  printable,
  type ScrapeResult,
} from "@gridsig/contract";
import type { Exposition, Wanted } from "@gridsig/exposition";
import type { Clock } from "@gridsig/runtime";
import type { Dialect, Reading } from "../dialects/dialect.ts";
import { detect, dialectsFor, seriesReadBy } from "../dialects/index.ts";
import { sampleNames } from "../dialects/series.ts";
import { Endpoint, processStart } from "./endpoint.ts";
import { type Explanation, explain } from "./explain.ts";
import { signalsOf } from "./figures.ts";
import { windowFigures } from "./latency.ts";
import { loadFigures, readyCount } from "./load.ts";
import { describe } from "./message.ts";
import { Models } from "./models.ts";
import type { ScrapeFailure, ScrapeOutcome } from "./outcome.ts";
import type { ProviderReport } from "./report.ts";
import { standing } from "./standing.ts";
import { Verdict } from "./verdict.ts";
import { Window, windowMs } from "./window.ts";

export interface ProviderOptions {
  readonly engine: Engine | "auto";
  readonly pool?: string | undefined;
  readonly maxRunning?: number | undefined;
  readonly models?: readonly string[] | undefined;
  readonly intervalMs: number;
  /** How long nothing may answer before the provider is not ready. The default is the load window. */
  readonly staleAfterMs?: number | undefined;
  /** Counters count from 0, so that one scrape shows an engine's whole life. */
  readonly sinceStart?: boolean | undefined;
}

const notExposition: ScrapeFailure = {
  ok: false,
  result: "parse",
  message: "the body is not Prometheus text",
};
const stillWaiting: ScrapeFailure = { ok: false, result: "timeout", message: "no scrape has finished" };

const readingsOf = (endpoints: readonly Endpoint[]): Reading[] => endpoints.flatMap((e) => e.reading ?? []);

/**
 * Turns the scrapes of one provider's endpoints into its verdict and signals.
 *
 * Endpoints are recorded one by one, as each answers, and every answer gives a new ready count for the
 * whole provider. The count has held for "two scrapes in a row" once one endpoint has answered twice
 * with it staying at 0, or above 0, throughout. So three replicas in one tick are still one scrape, and
 * a replica that hangs holds up nothing.
 */
export class ProviderState {
  /** The sample names that the reader must keep. */
  readonly wanted: Wanted;

  readonly #options: ProviderOptions;
  readonly #clock: Pick<Clock, "now">;
  readonly #candidates: readonly Dialect[];
  readonly #staleAfterMs: number;
  readonly #verdict: Verdict;
  readonly #models: Models;
  readonly #window = new Window();
  #endpoints = new Map<string, Endpoint>();
  #dialect: Dialect | undefined;
  #answeredAt: number;
  #latestFailure: ScrapeFailure | undefined;
  #preemptions: number | undefined;

  constructor(options: ProviderOptions, clock: Pick<Clock, "now">) {
    this.#options = options;
    this.#clock = clock;
    this.#candidates = dialectsFor(options.engine);
    this.wanted = new Set([processStart, ...this.#candidates.flatMap(seriesReadBy)].flatMap(sampleNames));
    this.#staleAfterMs = options.staleAfterMs ?? loadWindowMs(options.intervalMs);
    this.#answeredAt = clock.now();
    this.#verdict = new Verdict(clock.now());
    this.#models = new Models(options.models ?? []);
  }

  /** An endpoint that stays keeps its baselines; a new one starts with a baseline of its own. */
  setEndpoints(ids: Iterable<string>): void {
    const before = this.#endpoints;
    const sinceStart = this.#options.sinceStart ?? false;
    this.#endpoints = new Map([...ids].map((id) => [id, before.get(id) ?? new Endpoint(sinceStart)]));
    for (const id of before.keys()) if (!this.#endpoints.has(id)) this.#verdict.forget(id);
    // The first endpoints get a whole window in which to answer.
    if (before.size === 0) this.#answeredAt = this.#clock.now();
    if (this.#endpoints.size === 0) this.#verdict.noEndpoints(this.#clock.now());
  }

  /** `takenAt` is on the monotonic clock. The late outcome of an endpoint that has left changes nothing. */
  record(endpointId: string, outcome: ScrapeOutcome, takenAt: number): ScrapeResult {
    if (!outcome.ok) return this.#recordFailure(endpointId, outcome, takenAt);
    const { exposition } = outcome;
    if (exposition.sampleLines === 0 && exposition.skippedLines > 0) {
      return this.#recordFailure(endpointId, notExposition, takenAt);
    }
    const dialect = detect(this.#candidates, exposition.samples);
    const endpoint = this.#endpoints.get(endpointId);
    if (endpoint) {
      this.#answeredAt = Math.max(this.#answeredAt, takenAt);
      this.#latestFailure = undefined;
      if (dialect) this.#recordSeries(endpoint, dialect, exposition, takenAt);
      else endpoint.answeredBlank(this.#noSeries(), takenAt);
      this.#judge(endpointId, endpoint, takenAt);
    }
    return dialect ? "success" : "no_series";
  }

  report(): ProviderReport {
    const now = this.#clock.now();
    this.#expire(now);
    const verdict = this.#verdict;
    const endpoints = verdict.fault === undefined ? this.#standing(now) : [];
    const readings = readingsOf(endpoints);
    const listsModels = readings.length > 0 && readings.every((reading) => reading.models?.length);
    const models = this.#models.list(
      listsModels ? new Set(readings.flatMap((r) => r.models ?? [])) : undefined,
    );
    const message =
      verdict.fault ?? describe(verdict, endpoints, this.#endpoints.size, this.#latestFailure, now);
    return {
      engine: this.#options.engine === "auto" ? this.#dialect?.engine : this.#options.engine,
      reason: verdict.reason,
      message: clip(printable(message), limits.messageCharacters),
      sinceMs: Math.max(0, Math.round(now - verdict.since)),
      ageMs: Math.round(endpoints.reduce((oldest, { answeredAt }) => Math.max(oldest, now - answeredAt), 0)),
      signals: this.#signals(readings, now),
      models: readings.length > 0 ? models : models.map(({ name }) => ({ name, signals: {} })),
    };
  }

  /** The series behind each signal, and why the others are missing. Too slow for every interval. */
  explain(): Explanation {
    const report = this.report();
    const endpoints = this.#verdict.fault === undefined ? this.#standing(this.#clock.now()) : [];
    return explain(report, this.#dialect, endpoints);
  }

  #recordFailure(id: string, failure: ScrapeFailure, at: number): ScrapeResult {
    const endpoint = this.#endpoints.get(id);
    if (endpoint) {
      endpoint.state = "failing";
      this.#latestFailure = failure;
      this.#verdict.missed(id);
      this.#noteOutage(at);
      this.#expire(this.#clock.now());
    }
    return failure.result;
  }

  #recordSeries(endpoint: Endpoint, dialect: Dialect, exposition: Exposition, at: number): void {
    this.#dialect = dialect;
    const { activity, gapMs } = endpoint.answered(dialect, exposition, this.#options, at);
    this.#models.add(activity, dialect, endpoint.reading?.models ?? [], at);
    if (activity.preemptions !== undefined)
      this.#preemptions = (this.#preemptions ?? 0) + activity.preemptions;

    // After a long gap the increase is real, but nobody knows how much of it is recent.
    const maxGapMs = Math.max(windowMs, loadWindowMs(this.#options.intervalMs), this.#staleAfterMs);
    if (gapMs !== undefined && gapMs > maxGapMs) return;
    this.#window.add(activity, at);
    if (activity.engineAnswered && gapMs !== undefined) this.#verdict.engineAnswered(at);
  }

  #judge(id: string, { reading, problem }: Endpoint, at: number): void {
    const readings = readingsOf(this.#standing(at));
    if (reading) {
      this.#verdict.counted(id, readyCount(readings), at);
    } else if (problem && readings.length === 0 && this.#all().every(({ state }) => state !== "unheard")) {
      // A standby answers with nothing, so that decides only when no other endpoint has more to say.
      this.#verdict.inconclusive(problem, at);
    }
    this.#noteOutage(at);
  }

  #noteOutage(at: number): void {
    const mayServe = ({ state, reading }: Endpoint): boolean =>
      state === "unheard" ||
      (state === "answering" && !!reading && (reading.endpoints > 0 || this.#verdict.hasEngineAnswer(at)));
    if (!this.#all().some(mayServe)) this.#verdict.notServing(at);
  }

  #expire(now: number): void {
    const staleAt = this.#answeredAt + this.#staleAfterMs;
    if (now < staleAt || this.#endpoints.size === 0) return;
    this.#verdict.unanswered(this.#latestFailure ?? stillWaiting, staleAt);
  }

  #signals(readings: readonly Reading[], now: number): ProviderSignals {
    const { status, lastLoadMs } = this.#verdict;
    const ready = status === "Unknown" ? {} : { grid_provider_ready: Number(status === "True") };
    if (readings.length === 0) return ready;
    return signalsOf(
      ready,
      loadFigures(readings, this.#options.maxRunning),
      windowFigures(this.#window.totals(now)),
      {
        grid_provider_preemptions_total: this.#preemptions,
        grid_provider_last_model_load_seconds:
          lastLoadMs === undefined ? undefined : Math.round(lastLoadMs) / 1000,
      },
    );
  }

  #noSeries(): string {
    const { engine } = this.#options;
    return `the answer has no series of ${engine === "auto" ? "a known engine" : `the engine ${engine}`}`;
  }

  #standing(now: number): Endpoint[] {
    return standing(this.#all(), now - this.#staleAfterMs, this.#options.intervalMs);
  }

  #all(): Endpoint[] {
    return [...this.#endpoints.values()];
  }
}
