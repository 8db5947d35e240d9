import { type Refusal, type RefusalReason, refusalReasonNames } from "../refusal-reasons.ts";

/** Counts what one snapshot keeps and loses. */
export class Tally {
  kept = 0;
  refused = 0;
  readonly #byReason = new Map<RefusalReason, { count: number; example: string }>();

  /** `example` is called only for a reason's first refusal, since a snapshot can hold a great many. */
  refuse(reason: RefusalReason, example: () => string): void {
    this.refused++;
    const entry = this.#byReason.get(reason);
    if (entry) entry.count++;
    else this.#byReason.set(reason, { count: 1, example: example() });
  }

  refusals(): Refusal[] {
    if (this.refused === 0) return [];
    return refusalReasonNames.flatMap((reason) => {
      const entry = this.#byReason.get(reason);
      return entry ? [{ reason, ...entry }] : [];
    });
  }
}

/** Why everything under a provider or a model is refused. */
export interface Fault {
  readonly reason: RefusalReason;
  readonly example: () => string;
}
