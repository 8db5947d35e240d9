import type { Amount } from "../dialects/dialect.ts";
import { observations, quantile } from "./buckets.ts";
import type { Figures } from "./figures.ts";
import type { Totals } from "./window.ts";

/** With fewer requests in the window, one slow or failed request would swing a signal. */
export const minRequests = 20;
/** The same, for an engine that counts no requests. */
export const minTokens = 200;

/** Latencies and the error ratio. A figure that lacks a term comes out as NaN, and is not published. */
export function windowFigures({ amounts, ttft }: Totals): Figures {
  const amount = (name: Amount): number => amounts.get(name) ?? Number.NaN;
  const enough = (...gates: Amount[]): boolean => gates.every((gate) => amount(gate) >= minRequests);
  const figures: Figures = {};
  if (observations(ttft) >= minRequests) {
    figures.grid_provider_ttft_p50_seconds = quantile(ttft, 0.5);
    figures.grid_provider_ttft_p90_seconds = quantile(ttft, 0.9);
  }
  if (enough("tpotRequests")) {
    figures.grid_provider_tpot_seconds = amount("tpotSeconds") / amount("tpotObservations");
  }
  if (enough("prefillRequests", "prefillTokenRequests")) {
    figures.grid_provider_prefill_seconds_per_token = prefillPerToken(amount);
  }
  // Rounded counters can show tokens that took no time.
  if (amount("tpotGateTokens") >= minTokens && amount("tpotSeconds") > 0) {
    figures.grid_provider_tpot_seconds = amount("tpotSeconds") / amount("tpotGateTokens");
  }
  if (amount("prefillGateTokens") >= minTokens && amount("prefillSeconds") > 0) {
    figures.grid_provider_prefill_seconds_per_token = amount("prefillSeconds") / amount("prefillGateTokens");
  }
  if (enough("attempts")) {
    figures.grid_provider_error_ratio = Math.min(1, amount("failures") / amount("attempts"));
  }
  return figures;
}

function prefillPerToken(amount: (name: Amount) => number): number | undefined {
  if (Number.isNaN(amount("ttftSeconds"))) return amount("prefillSeconds") / amount("prefillTokens");

  // An endpoint picker cannot time prefill. It has TTFT, less its own queueing, per token that missed the cache.
  const held = amount("heldRequests") > 0 ? amount("heldSeconds") / amount("heldRequests") : 0;
  const seconds = amount("ttftSeconds") / amount("prefillRequests") - held;
  const tokens = (amount("prefillTokens") - (amount("cachedTokens") || 0)) / amount("prefillTokenRequests");
  return seconds > 0 && tokens >= 1 ? seconds / tokens : undefined;
}
