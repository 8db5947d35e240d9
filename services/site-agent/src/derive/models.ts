import { byteOrder, isModelName, keysOf, limits, type Model, type ModelSignals } from "@gridsig/contract";
import type { Activity, Dialect } from "../dialects/dialect.ts";
import { inRange } from "../dialects/series.ts";

/** An EPP takes model names from its clients, up to 1,000 of them. */
const maxTracked = 1024;
const forgetAfterMs = 5 * 60_000;

interface Counted {
  readonly signals: ModelSignals;
  seenAt: number;
}

/** A provider's models and their counters, which only ever add increases. */
export class Models {
  readonly #configured: ReadonlySet<string>;
  readonly #counted = new Map<string, Counted>();

  constructor(configured: readonly string[]) {
    this.#configured = new Set(configured.filter(isModelName).sort(byteOrder));
    for (const name of this.#configured) this.#counted.set(name, { signals: {}, seenAt: 0 });
  }

  /** `served` are the models that the scrape's gauges name. */
  add({ byModel = {} }: Activity, dialect: Dialect, served: readonly string[], at: number): void {
    for (const name of served) this.#see(name, at);
    const known = new Set(this.#configured.size > 0 ? this.#configured : served);
    const [only] = known.size === 1 ? known : [];

    for (const counter of keysOf(byModel)) {
      for (const { labels, value } of byModel[counter] ?? []) {
        const signals = this.#see(dialect.modelOf(labels) || only, at)?.signals;
        const sum = (signals?.[counter] ?? 0) + value;
        if (signals && inRange(sum)) signals[counter] = sum;
      }
    }
    for (const [name, { seenAt }] of this.#counted) {
      if (at - seenAt > forgetAfterMs && !this.#configured.has(name)) this.#counted.delete(name);
    }
  }

  /**
   * As many as a hub admits: the configured ones first, then in byte order. Gateways route on this list,
   * so where the engines say what they serve, a model that has been replaced leaves it at once.
   */
  list(served: ReadonlySet<string> | undefined): Model[] {
    const others = [...this.#counted.keys()]
      .filter((name) => !this.#configured.has(name) && (served?.has(name) ?? true))
      .sort(byteOrder);
    return [...this.#configured, ...others]
      .slice(0, limits.modelsPerProvider)
      .sort(byteOrder)
      .map((name) => ({ name, signals: { ...this.#counted.get(name)?.signals } }));
  }

  #see(name: string | undefined, at: number): Counted | undefined {
    if (name === undefined) return undefined;
    let counted = this.#counted.get(name);
    if (counted) {
      counted.seenAt = Math.max(counted.seenAt, at);
    } else if (this.#counted.size < maxTracked && isModelName(name)) {
      counted = { signals: {}, seenAt: at };
      this.#counted.set(name, counted);
    }
    return counted;
  }
}
