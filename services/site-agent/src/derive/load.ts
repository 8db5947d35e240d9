import type { Reading } from "../dialects/dialect.ts";
import type { Figures } from "./figures.ts";

/** One reading for each set of engines. Of pickers that watch one pool, the one that sees most of it speaks. */
function distinct(readings: readonly Reading[]): Reading[] {
  const byPool = new Map<string | Reading, Reading>();
  for (const reading of readings) {
    const pool = reading.picker?.pool ?? reading;
    if (reading.endpoints > (byPool.get(pool)?.endpoints ?? -1)) byPool.set(pool, reading);
  }
  return [...byPool.values()];
}

/** NaN if a term is unknown, since the rest would pass for the whole. */
function sum(terms: readonly (number | undefined)[]): number {
  return terms.reduce<number>((total, term) => total + (term ?? Number.NaN), 0);
}

/** Unknown only if every term is. For gauges that appear with their first request. */
function sumKnown(terms: readonly (number | undefined)[]): number | undefined {
  const known = terms.filter((term) => term !== undefined);
  return known.length > 0 ? sum(known) : undefined;
}

export function readyCount(readings: readonly Reading[]): number {
  return sum(distinct(readings).map((reading) => reading.endpoints));
}

/** The load of the endpoints behind at least one reading. */
export function loadFigures(readings: readonly Reading[], maxRunning: number | undefined): Figures {
  const engines = distinct(readings);
  const pickers = readings.flatMap((reading) => reading.picker ?? []);
  const running = sum(engines.map((reading) => reading.running));
  const waiting = sum(engines.map((reading) => reading.waiting));
  const held = sumKnown(pickers.map((picker) => picker.held)) ?? 0;
  const dispatched = sumKnown(pickers.map((picker) => picker.dispatched));

  // A picker's own count misses requests that went round it; the engines' gauges lag.
  const atEngines = Number.isNaN(running + waiting)
    ? dispatched
    : Math.max(running + waiting, dispatched ?? 0);
  const inFlight = sum([atEngines, held]);
  const capacity = sum(
    engines.map(
      ({ endpoints, maxRunning: own }) => endpoints && endpoints * (maxRunning ?? own ?? Number.NaN),
    ),
  );
  const kvCache = engines.flatMap((reading) => reading.kvCache ?? []);
  const relayed = engines.length === 1 ? engines[0]?.picker?.relayed : undefined;
  return {
    grid_provider_ready_endpoints: sum(engines.map((reading) => reading.endpoints)),
    grid_provider_running_requests: running,
    grid_provider_waiting_requests: waiting + held,
    grid_provider_in_flight_requests: inFlight,
    grid_provider_capacity_requests: capacity || undefined,
    grid_provider_saturation_ratio: inFlight / capacity,
    grid_provider_kv_cache_occupancy_ratio: sum(kvCache) / kvCache.length,
    ...relayed,
    llm_d_epp_flow_control_queue_size: sumKnown(
      pickers.map((picker) => picker.relayed.llm_d_epp_flow_control_queue_size),
    ),
  };
}
