import type { Exposition } from "@gridsig/exposition";
import type { EndpointFacts } from "../dialects/api.ts";
import type { Activity, Dialect, Reading } from "../dialects/dialect.ts";
import { seriesReadBy } from "../dialects/index.ts";
import { processStart, rowsOf } from "../dialects/series.ts";
import type { EndpointScrape } from "../records.ts";
import { Baselines } from "./baselines.ts";
import { BatchLimit } from "./batch-limit.ts";
import { EndpointDoubt } from "./doubt/endpoint-doubt.ts";

export const stuckAfterMs = 2 * 60_000;

/** What one answer adds to the provider. */
export interface Contribution {
  readonly activity: Activity;
  /** The time since the endpoint's counters were last read, if they were. */
  readonly gapMs: number | undefined;
}

/** What is remembered of one metrics URL. */
export class EndpointState {
  /** How its latest scrape went. */
  state: "unheard" | "answering" | "failing" = "unheard";
  facts: EndpointFacts = {};
  /** From its latest answer, which gave either a reading or a problem. */
  reading: Reading | undefined;
  problem: string | undefined;
  /** When that answer was asked for, and how long it took. */
  answeredAt = -Infinity;
  tookMs = 0;
  overlapHarms = false;
  /** When the wait for the next scrape began. */
  askedAt: number | undefined;
  /** The sample names in its latest answer, and one that had too many rows to read. */
  names: readonly string[] = [];
  overflowed: string | undefined;

  readonly batchLimit = new BatchLimit();
  readonly doubt = new EndpointDoubt();

  readonly #baselines: Baselines;
  #countedAt: number | undefined;
  #startTime: number | undefined;
  #flatSince: number | undefined;

  constructor(sinceStart: boolean) {
    this.#baselines = new Baselines(sinceStart);
  }

  /** Requests have been running for minutes, and no token has moved. */
  get stuck(): boolean {
    return this.#flatSince !== undefined && this.answeredAt - this.#flatSince >= stuckAfterMs;
  }

  /** Its latest scrape did not fail, and the one under way has time left. However slow, it is not silent. */
  isInTime(now: number, timeoutMs: number): boolean {
    if (this.askedAt === undefined) return this.state === "answering";
    return this.state !== "failing" && now - this.askedAt <= timeoutMs;
  }

  /** Set only where the list is known. */
  models(configured: readonly string[] | undefined): Reading["models"] {
    const { reading, facts } = this;
    if (reading?.models && (reading.models.length > 0 || reading.endpoints === 0)) return reading.models;
    return reading && !configured?.length ? facts.models : undefined;
  }

  /** Its reading, with its facts filling the gaps. */
  informed(configuredModels: readonly string[] | undefined): Reading | undefined {
    const { reading, facts } = this;
    if (!reading) return undefined;
    // V8 would make a new hidden class for each spread copy that gains a field.
    return Object.assign({}, reading, {
      endpoints: this.doubt.stall.confirmed ? 0 : reading.endpoints,
      maxRunning: (reading.maxRunning ?? facts.maxRunning) || undefined,
      models: this.models(configuredModels),
      contextTokens: reading.contextTokens ?? facts.contextTokens,
    });
  }

  answeredBlank(problem: string, at: number): void {
    this.#answered(at);
    this.problem = problem;
    this.#flatSince = undefined;
  }

  answered(
    dialect: Dialect,
    exposition: Exposition,
    { reading, problem, overlapped = false }: EndpointScrape,
    at: number,
  ): Contribution {
    this.#answered(at);
    this.names = [...exposition.samples.keys()];
    [this.overflowed] = exposition.overflowed;
    this.reading = reading;
    this.problem = problem;

    // Without one family, the others would give wrong ratios: no errors, say, among many requests.
    const contribution =
      this.overflowed === undefined
        ? this.#count(dialect, exposition, at, overlapped)
        : { activity: {}, gapMs: undefined };
    const flat = (this.reading?.running ?? 0) > 0 && contribution.activity.tokens === 0;
    this.#flatSince = flat ? (this.#flatSince ?? at) : undefined;
    this.batchLimit.observe(reading, contribution.activity, at);
    return contribution;
  }

  #answered(at: number): void {
    this.state = "answering";
    this.answeredAt = at;
    this.reading = undefined;
    this.problem = undefined;
    this.names = [];
    this.overflowed = undefined;
  }

  #count(dialect: Dialect, { samples }: Exposition, at: number, overlapped: boolean): Contribution {
    // Of several processes behind one URL, none speaks for the others' counters.
    const starts = rowsOf(samples, processStart).filter((row) => Number.isFinite(row.value));
    const startTime = starts.length === 1 ? starts[0]?.value : undefined;
    // A Service may have led to another pod, whose counters say nothing about the last one's.
    if (startTime !== undefined && startTime !== (this.#startTime ?? startTime)) this.#baselines.reset();
    this.#startTime = startTime ?? this.#startTime;

    const gapMs = this.#countedAt === undefined ? undefined : at - this.#countedAt;
    this.#countedAt = at;
    const cumulative = seriesReadBy(dialect).filter((series) => series.kind !== "gauge");
    const increases = this.#baselines.advance(cumulative, samples, at, overlapped);
    return { activity: dialect.activity(increases, samples), gapMs };
  }
}
