import type { Suspicion } from "@gridsig/contract";
import type { Cancel, Clock } from "@gridsig/runtime/clock";
import type { EndpointState } from "../endpoint-state.ts";
import type { DoubtTurned } from "../events.ts";

/** Of mixed causes, the one that is named: it belongs to the endpoints that came nearest to serving. */
const nearestToServing: readonly Suspicion[] = ["Stalled", "Unhealthy", "Overdue", "Unreachable"];

export interface Doubted {
  isReady(): boolean;
  endpoints(): readonly EndpointState[];
  intervalMs(): number;
}

/** A ready provider is in doubt when every endpoint that might serve is. */
export class ProviderDoubt {
  readonly #provider: Doubted;
  readonly #clock: Pick<Clock, "now" | "after">;
  readonly #tell: (event: DoubtTurned) => void;
  #cause: Suspicion | undefined;
  #cancelTimer: Cancel | undefined;

  constructor(provider: Doubted, clock: Pick<Clock, "now" | "after">, tell: (event: DoubtTurned) => void) {
    this.#provider = provider;
    this.#clock = clock;
    this.#tell = tell;
  }

  get cause(): Suspicion | undefined {
    return this.#provider.isReady() ? this.#cause : undefined;
  }

  review(): void {
    const cause = this.#provider.isReady() ? this.#sharedCause() : undefined;
    if (cause === this.#cause) return;
    this.#cause = cause;
    this.#tell({ kind: "doubt", cause });
  }

  /** Reviews it again when the next endpoint turns overdue, which no record will announce. */
  watch(): void {
    this.stop();
    // Before the review, or a deadline that passes during it would be neither seen nor waited for.
    const [now, intervalMs] = [this.#clock.now(), this.#provider.intervalMs()];
    this.review();
    const deadlines = this.#provider.endpoints().map(({ doubt }) => doubt.pace.overdueAt(intervalMs));
    const next = Math.min(...deadlines.filter((at) => at > now));
    if (next === Infinity || !this.#provider.isReady()) return;
    this.#cancelTimer = this.#clock.after(next - now, () => this.watch());
  }

  stop(): void {
    this.#cancelTimer?.();
    this.#cancelTimer = undefined;
  }

  /** What is known against the endpoints, with those that are alike in one note. */
  notes(): string[] {
    const [now, intervalMs] = [this.#clock.now(), this.#provider.intervalMs()];
    const endpoints = this.#provider.endpoints();
    const counts = new Map<string, number>();
    for (const { doubt } of endpoints) {
      const note = doubt.note(now, intervalMs);
      if (note) counts.set(note, (counts.get(note) ?? 0) + 1);
    }
    return [...counts].map(([note, count]) => {
      if (endpoints.length === 1) return `it ${note}`;
      return count === 1 ? `one endpoint ${note}` : `each of ${count} endpoints ${note}`;
    });
  }

  /** It runs at every record, and ends at the first endpoint that is sound. */
  #sharedCause(): Suspicion | undefined {
    const [now, intervalMs] = [this.#clock.now(), this.#provider.intervalMs()];
    const causes = new Set<Suspicion>();
    for (const { doubt, state, reading } of this.#provider.endpoints()) {
      const cause = doubt.cause(now, intervalMs);
      if (cause) causes.add(cause);
      // One that sleeps, stands by or has never served cannot take the others' requests.
      else if (state === "unheard" || (reading?.endpoints ?? 0) > 0) return undefined;
    }
    return nearestToServing.find((cause) => causes.has(cause));
  }
}
