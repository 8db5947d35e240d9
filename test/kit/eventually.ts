import { setTimeout } from "node:timers/promises";

/** Repeats `attempt` until it does not throw, and returns its result. At the deadline, its last error stands. */
export async function eventually<Result>(
  attempt: () => Result | Promise<Result>,
  { timeoutMs = 30_000, intervalMs = 50 } = {},
): Promise<Result> {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (performance.now() >= deadline) throw error;
    }
    await setTimeout(intervalMs);
  }
}
