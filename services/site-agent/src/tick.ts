import type { Cancel, Clock } from "@gridsig/runtime";

export interface TickOptions {
  readonly clock: Clock;
  readonly intervalMs: number;
  /** Starts the scrapes, and resolves when all have answered. */
  readonly scrape: () => Promise<unknown>;
  /** Called once for each tick. */
  readonly report: () => void;
}

/**
 * The first scrapes pay for DNS, TLS and cold code. A snapshot that left without them would turn providers
 * that the hub still holds as ready, from the agent before this one, into unknown ones.
 */
const firstPatienceMs = 1000;

/** Scrapes now and each interval, and reports when all have answered or half the interval has passed. */
export function startTicking({ clock, intervalMs, scrape, report }: TickOptions): Cancel {
  const origin = clock.now();
  let stopped = false;
  let cancelTimer: Cancel;

  function tick(number: number, patienceMs: number): void {
    let reported = false;
    const finish = (): void => {
      if (reported || stopped) return;
      reported = true;
      cancelTimer();
      // Counted from the origin, so lateness never adds up. Ticks missed in a stall are not made up for.
      const next = number + 1;
      cancelTimer = clock.after(origin + next * intervalMs - clock.now(), () => {
        tick(Math.max(next, Math.floor((clock.now() - origin) / intervalMs)), intervalMs / 2);
      });
      report();
    };
    cancelTimer = clock.after(patienceMs, finish);
    void scrape().then(finish);
  }

  tick(0, Math.max(intervalMs / 2, firstPatienceMs));
  return () => {
    stopped = true;
    cancelTimer();
  };
}
