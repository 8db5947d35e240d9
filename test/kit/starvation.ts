import { onCleanup } from "./cleanup.ts";

const beatMs = 25;
/** A timer this late was kept from the CPU. Anything less is ordinary scheduling, and excuses nothing. */
const starvedAfterMs = 100;

/** Records when this process could not run, which is the only time that a timed check may discount. */
export class Starvation {
  readonly #spells: { readonly from: number; readonly to: number }[] = [];
  #beatAt = performance.now();

  constructor() {
    const timer = setInterval(() => this.#beat(), beatMs);
    onCleanup(() => clearInterval(timer));
  }

  msBetween(from: number, to: number): number {
    this.#beat();
    return this.#spells.reduce(
      (sum, spell) => sum + Math.max(0, Math.min(to, spell.to) - Math.max(from, spell.from)),
      0,
    );
  }

  #beat(): void {
    const now = performance.now();
    const dueAt = this.#beatAt + beatMs;
    if (now - dueAt > starvedAfterMs) this.#spells.push({ from: dueAt, to: now });
    this.#beatAt = now;
  }
}
