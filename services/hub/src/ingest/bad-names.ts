import { dnsLabelRule, quote } from "@gridsig/contract";
import type { Logger } from "@gridsig/runtime";

const maxNames = 16;
/** Longer than any agent's interval, so that a steady sender is warned of once. */
const forgetMs = 5 * 60_000;

/** The invalid site names heard lately, with one warning each time that set changes. */
export class BadNames {
  readonly #heardAt = new Map<string, number>();
  readonly #log: Logger;

  constructor(log: Logger) {
    this.#log = log;
  }

  hear(name: string, now: number): void {
    const quoted = quote(name);
    const known = this.#heardAt.has(quoted);
    if (!known && this.#heardAt.size >= maxNames) return;
    this.#heardAt.set(quoted, now);
    if (!known) this.#warn();
  }

  sweep(now: number): void {
    const before = this.#heardAt.size;
    for (const [name, heardAt] of this.#heardAt) {
      if (now - heardAt > forgetMs) this.#heardAt.delete(name);
    }
    if (this.#heardAt.size > 0 && this.#heardAt.size < before) this.#warn();
  }

  #warn(): void {
    this.#log.warn(
      { names: [...this.#heardAt.keys()].sort() },
      `ignoring sites whose name is not ${dnsLabelRule}`,
    );
  }
}
