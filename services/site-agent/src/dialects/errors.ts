import type { Amounts } from "./dialect.ts";
import { type Rows, total, where } from "./series.ts";

/** From a counter of HTTP responses. A 4xx is the client's fault, and counts on neither side. */
export function errorsByStatus(responses: Rows, statusLabel: string): Amounts {
  if (responses.length === 0) return {};
  const answered = (digit: string): number =>
    total(where(responses, (labels) => labels[statusLabel]?.startsWith(digit) ?? false)) ?? 0;
  return { failures: answered("5"), attempts: answered("2") + answered("5") };
}

/** From two counters, either of which may not exist before its first use. */
export function errorsByOutcome(succeeded: Rows, failed: Rows): Amounts {
  return { failures: total(failed) ?? 0, attempts: total([...succeeded, ...failed]) };
}
