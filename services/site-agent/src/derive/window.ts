import { keysOf } from "@gridsig/contract";
import type { Activity, Amount } from "../dialects/dialect.ts";
import { addBuckets, type Buckets, bucketsOf } from "./buckets.ts";

export const windowMs = 30_000;
/** Scrapes this close share a slot, which bounds the window however many endpoints there are. */
const slotMs = 50;

export interface Totals {
  readonly amounts: Map<Amount, number>;
  readonly ttft: Buckets;
}

const noTotals = (): Totals => ({ amounts: new Map(), ttft: new Map() });

/** The increases of the scrapes made less than 30 s ago, from all of a provider's endpoints. */
export class Window {
  #slots: (Totals & { readonly at: number })[] = [];

  add({ amounts = {}, ttft }: Activity, at: number): void {
    let slot = this.#slots.findLast((candidate) => Math.abs(at - candidate.at) < slotMs);
    if (!slot) {
      slot = { at, ...noTotals() };
      this.#slots = [...this.#within(at), slot];
    }
    for (const name of keysOf(amounts)) {
      const amount = amounts[name];
      if (amount !== undefined) slot.amounts.set(name, (slot.amounts.get(name) ?? 0) + amount);
    }
    if (ttft) addBuckets(slot.ttft, bucketsOf(ttft));
  }

  /** Added up afresh each time: a running sum would keep rounding errors after its terms have left. */
  totals(now: number): Totals {
    const totals = noTotals();
    for (const { amounts, ttft } of this.#within(now)) {
      for (const [name, amount] of amounts)
        totals.amounts.set(name, (totals.amounts.get(name) ?? 0) + amount);
      addBuckets(totals.ttft, ttft);
    }
    return totals;
  }

  #within(now: number): (Totals & { readonly at: number })[] {
    return this.#slots.filter((slot) => now - slot.at < windowMs);
  }
}
