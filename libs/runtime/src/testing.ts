import { setImmediate } from "node:timers/promises";
import { pino } from "pino";
import type { Cancel, Clock } from "./clock.ts";
import type { Logger } from "./logger.ts";

interface Timer {
  dueAt: number;
  readonly periodMs?: number;
  readonly task: () => void;
}

/** A clock that moves only when told to. */
export class FakeClock implements Clock {
  #now = 0;
  #epoch = Date.UTC(2026, 0, 1);
  readonly #timers = new Set<Timer>();

  now(): number {
    return this.#now;
  }

  wall(): number {
    return this.#epoch + this.#now;
  }

  after(delayMs: number, task: () => void): Cancel {
    return this.#add({ dueAt: this.#now + Math.max(0, delayMs), task });
  }

  every(periodMs: number, task: () => void): Cancel {
    return this.#add({ dueAt: this.#now + periodMs, periodMs, task });
  }

  /** Moves on, running each timer at its own moment. */
  advance(ms: number): void {
    const end = this.#now + ms;
    while (this.#runNext(end));
    this.#now = end;
  }

  /** Like `advance`, but lets promises settle after each timer. */
  async advanceAsync(ms: number): Promise<void> {
    const end = this.#now + ms;
    do await setImmediate();
    while (this.#runNext(end));
    this.#now = end;
  }

  /** Time passes with no timer running, as in a frozen process. */
  freeze(ms: number): void {
    this.#now += ms;
  }

  stepWall(ms: number): void {
    this.#epoch += ms;
  }

  #add(timer: Timer): Cancel {
    this.#timers.add(timer);
    return () => this.#timers.delete(timer);
  }

  #runNext(end: number): boolean {
    let next: Timer | undefined;
    for (const timer of this.#timers) {
      if (timer.dueAt <= end && (!next || timer.dueAt < next.dueAt)) next = timer;
    }
    if (!next) return false;
    this.#now = Math.max(this.#now, next.dueAt);
    if (next.periodMs === undefined) this.#timers.delete(next);
    else next.dueAt = this.#now + next.periodMs;
    next.task();
    return true;
  }
}

export interface LogLine {
  readonly level: string;
  readonly msg: string;
  readonly [field: string]: unknown;
}

/** A logger whose lines a test can read. */
export function recordingLogger(): { log: Logger; lines: LogLine[] } {
  const lines: LogLine[] = [];
  const log = pino(
    { level: "debug", base: null, timestamp: false, formatters: { level: (level) => ({ level }) } },
    { write: (line) => lines.push(JSON.parse(line)) },
  );
  return { log, lines };
}
