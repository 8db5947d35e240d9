import { limits } from "@gridsig/contract";
import { Line, type Message, type Waiting } from "./line.ts";
import { senderOf } from "./shedding.ts";
import type { Slabs } from "./slabs.ts";

/**
 * The messages of sites that a busy hub has yet to meet. A first snapshot costs twenty times a later one. If they
 * stood in one line, every site's messages would pile up until the last site had been met.
 */
export class Newcomers {
  readonly #line: Line;
  readonly #newestBySite = new Map<string, Waiting>();
  /** The next message of the site that is being met. */
  #inTurn: Waiting | undefined;

  constructor(slabs: Slabs) {
    this.#line = new Line(slabs);
  }

  get oldest(): Waiting | undefined {
    return this.#line.first;
  }

  has(site: string): boolean {
    return this.#line.messages > 0 && this.#newestBySite.has(site);
  }

  /** Returns whether there was room. */
  push(message: Message): boolean {
    const waiting = this.#line.push(message);
    if (!waiting) return false;
    const before = this.#newestBySite.get(message.site);
    if (before) before.nextOfSite = waiting;
    this.#newestBySite.set(message.site, waiting);
    return true;
  }

  /** Site by site, and first the one that has waited longest. */
  get next(): Waiting | undefined {
    return this.#inTurn ?? this.oldest;
  }

  /** Removes `next`. */
  shift(): void {
    const { next } = this;
    this.#inTurn = next?.nextOfSite;
    if (next) this.#remove(next);
  }

  /** Returns whether there was one. */
  dropOldest(): boolean {
    const { oldest } = this;
    if (!oldest) return false;
    if (oldest === this.#inTurn) this.#inTurn = oldest.nextOfSite;
    this.#remove(oldest);
    return true;
  }

  #remove(waiting: Waiting): void {
    if (!waiting.nextOfSite) this.#newestBySite.delete(waiting.site);
    this.#line.remove(waiting);
  }
}

/** Whether a newer message of its sender waits. A site's agents take turns, so one round of them is far enough to look. */
export function isOvertaken(newcomer: Waiting): boolean {
  const sender = senderOf(newcomer);
  let later = newcomer.nextOfSite;
  for (let seen = 0; later && seen < limits.agentsPerSite; seen++, later = later.nextOfSite)
    if (senderOf(later) === sender) return true;
  return false;
}
