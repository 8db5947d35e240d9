import type { Clock } from "@gridsig/runtime/clock";
import { Counter, exponentialBuckets, Gauge, Histogram, Registry } from "prom-client";
import type { Pool, PoolObserver } from "../model/pool.ts";
import type { Profile } from "../profile.ts";

/** Tells what happens in a pool under one engine's series names. */
export interface Voice extends PoolObserver {
  /** A picker runs apart from its engines, and so answers scrapes while none is ready. */
  readonly outlivesEngines: boolean;
  /** Sets the gauges, just before a scrape is answered. */
  refresh(): void;
}

export interface VoiceContext {
  readonly pool: Pool;
  readonly profile: Profile;
  readonly clock: Clock;
  readonly metrics: Metrics;
}

/** 5 ms to 2 min, each a half more than the last. */
const secondsBuckets = exponentialBuckets(0.005, 1.5, 26).map((bound) => Number(bound.toPrecision(2)));
const tokenBuckets = exponentialBuckets(1, 4, 9);

/** One simulator's own registry, since several may share a process. */
export class Metrics {
  readonly #registry = new Registry();

  gauge(name: string, help: string, labelNames: readonly string[] = []): Gauge {
    return new Gauge({ name, help, labelNames, registers: [this.#registry] });
  }

  counter(name: string, help: string, labelNames: readonly string[]): Counter {
    return new Counter({ name, help, labelNames, registers: [this.#registry] });
  }

  /** The name's unit picks the buckets. */
  histogram(
    name: `${string}_${"seconds" | "tokens"}`,
    help: string,
    labelNames: readonly string[],
  ): Histogram {
    const buckets = name.endsWith("_seconds") ? secondsBuckets : tokenBuckets;
    return new Histogram({ name, help, labelNames, buckets, registers: [this.#registry] });
  }

  render(): Promise<string> {
    return this.#registry.metrics();
  }
}
