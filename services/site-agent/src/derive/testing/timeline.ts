import type { ScrapeResult } from "@gridsig/contract";
import { readExposition } from "@gridsig/exposition";
import { FakeClock } from "@gridsig/runtime/testing";
import { type ProviderOptions, type ProviderReport, ProviderState, type ScrapeFailure } from "../index.ts";

/** A body, a failure, or nothing at all from an endpoint that hangs. */
export type Answer = string | ScrapeFailure | undefined;

export const refused: ScrapeFailure = { ok: false, result: "connect", message: "connection refused" };

/** A provider whose endpoints, named "0", "1" and so on, are scraped once an interval. */
export class Timeline {
  readonly clock = new FakeClock();
  readonly state: ProviderState;
  results: ScrapeResult[] = [];
  readonly #intervalMs: number;
  #started = false;

  constructor(options: Partial<ProviderOptions> = {}, endpoints = 1) {
    this.#intervalMs = options.intervalMs ?? 1000;
    this.state = new ProviderState({ engine: "auto", ...options, intervalMs: this.#intervalMs }, this.clock);
    this.state.setEndpoints(Array.from({ length: endpoints }, (_, index) => String(index)));
  }

  /** One tick, with an answer for each endpoint. */
  scrape(...answers: Answer[]): ProviderReport {
    if (this.#started) this.clock.advance(this.#intervalMs);
    this.#started = true;
    this.results = answers.flatMap((answer, index) => {
      if (answer === undefined) return [];
      const outcome =
        typeof answer === "string"
          ? { ok: true as const, exposition: readExposition(answer, this.state.wanted) }
          : answer;
      return this.state.record(String(index), outcome, this.clock.now());
    });
    return this.state.report();
  }

  repeat(times: number, ...answers: Answer[]): ProviderReport {
    for (let tick = 1; tick < times; tick++) this.scrape(...answers);
    return this.scrape(...answers);
  }
}

export function pool(ready: number, ...lines: string[]): string {
  return [`llm_d_epp_ready_endpoints{name="chat"} ${ready}`, ...lines].join("\n");
}

export function engine(running: number, ...lines: string[]): string {
  const gauges = [
    `vllm:num_requests_running{model_name="m"} ${running}`,
    'vllm:num_requests_waiting{model_name="m"} 0',
  ];
  return [...gauges, ...lines].join("\n");
}

export function observed(name: string, sum: number, count: number, labels = ""): string {
  return `${name}_sum{${labels}} ${sum}\n${name}_count{${labels}} ${count}`;
}

export function bucketed(name: string, upTo: Record<string, number>, labels = ""): string {
  return Object.entries(upTo)
    .map(([le, count]) => `${name}_bucket{le="${le}",${labels}} ${count}`)
    .join("\n");
}
