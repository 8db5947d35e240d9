import { type Clock, type Logger, messageOf, type Stoppable, sleep } from "@gridsig/runtime";

export interface Supervised extends Stoppable {
  /** Resolves with how it ended. */
  readonly exited: Promise<string>;
}

const firstDelayMs = 100;
const longestDelayMs = 5000;
/** A server that ran this long was healthy, so its death starts the backoff anew. */
const healthyAfterMs = 10_000;

/** Keeps a server running until stopped, however often it dies or fails to come back. */
export function supervise(
  first: Supervised,
  relaunch: () => Promise<Supervised>,
  { log, clock }: { log: Logger; clock: Clock },
): Stoppable {
  const stopping = new AbortController();
  let server = first;
  let delayMs = firstDelayMs;

  async function restart(): Promise<void> {
    for (;;) {
      await sleep(clock, delayMs, stopping.signal);
      if (stopping.signal.aborted) return;
      delayMs = Math.min(2 * delayMs, longestDelayMs);
      try {
        server = await relaunch();
        log.info("broker restarted");
        return;
      } catch (error) {
        log.error({ cause: messageOf(error), retryInMs: delayMs }, "broker did not restart");
      }
    }
  }

  async function watch(): Promise<void> {
    while (!stopping.signal.aborted) {
      const startedAt = clock.now();
      const cause = await server.exited;
      if (stopping.signal.aborted) return;
      if (clock.now() - startedAt >= healthyAfterMs) delayMs = firstDelayMs;
      log.error({ cause }, "broker died; restarting it");
      await restart();
    }
    // A relaunch was under way when the stop came.
    await server.stop();
  }

  const watching = watch();
  return {
    async stop() {
      stopping.abort();
      await server.stop();
      await watching;
    },
  };
}
