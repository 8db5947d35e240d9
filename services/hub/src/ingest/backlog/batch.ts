import type { Cancel, Clock, Logger } from "@gridsig/runtime";
import { type Admit, Line, type Message, type Waiting } from "./line.ts";
import { isOvertaken, Newcomers } from "./newcomers.ts";
import { Shedding } from "./shedding.ts";
import { Slabs, slabBytes, slabLimit } from "./slabs.ts";

const holdMs = 100;
/** A batch is one stretch in which nothing else runs, and its payloads are held until then. */
const most = { messages: 16, bytes: 512 * 1024 };
/** Of one turn of the event loop. With TLS a turn reads only 2 MiB, and a broker drops a hub that reads too slowly. */
const sliceMs = 10;
/** The rest of a slice goes to newcomers, however many others wait. */
const othersFirstMs = 0.75 * sliceMs;
/** A site whose snapshots were dropped is not to be blamed before the next have had their chance. */
const recoveryMs = 5000;
/** A hub that has not reached a newcomer by then is overloaded, and not just meeting a large fleet. */
const newcomersPatienceMs = 30_000;

/**
 * Lets messages wait a moment, to be admitted together while the processor's caches are warm, which saves a tenth
 * of a hub's time. No reader can tell: each calls `flush` first, or `watch`. What does not fit in a turn, as when a
 * new hub meets its whole fleet, waits here for the next and not in the broker.
 */
export class Batch {
  /** How many messages the backlog has had no room or no time for. */
  dropped = 0;
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #hasMet: (site: string) => boolean;
  readonly #slabs = new Slabs();
  readonly #line = new Line(this.#slabs, slabLimit.least);
  readonly #newcomers = new Newcomers(this.#slabs);
  readonly #shedding = new Shedding();
  #cancel: Cancel | undefined;
  #watchers = 0;
  #droppedAt = Number.NEGATIVE_INFINITY;
  /** In this turn, if it has admitted anything. */
  #spentMs: number | undefined;

  constructor(clock: Clock, log: Logger, hasMet: (site: string) => boolean) {
    this.#clock = clock;
    this.#log = log;
    this.#hasMet = hasMet;
  }

  /** Whether a message has waited for longer than batching explains, or was dropped a moment ago. */
  get behind(): boolean {
    const now = this.#clock.now();
    return now - (this.#oldest?.since ?? now) > 2.5 * holdMs || this.#droppedLately(now);
  }

  get watched(): boolean {
    return this.#watchers > 0;
  }

  /** Sizes the backlog for a fleet of at most so many sites. */
  expect(sites: number): void {
    this.#slabs.expect(sites);
  }

  add(site: string, payload: Uint8Array, admit: Admit): void {
    if (payload.length > slabBytes) {
      // Its refusal costs nothing, so it need not wait behind a backlog.
      this.flush();
      admit(payload);
      return;
    }
    const since = this.#clock.now();
    while (!this.#line.push({ site, payload, since, admit })) {
      this.#dropOldest(since);
      this.#countDrop(since);
    }
    const full = this.#line.messages >= most.messages || this.#line.bytes >= most.bytes;
    if (full || this.watched) this.flush();
    else this.#cancel ??= this.#clock.after(holdMs, () => this.flush());
  }

  /** Admits what waits, as far as this turn has time. The rest follows in the next turns. */
  flush(): void {
    this.#cancelHold();
    if (!this.#oldest) return;
    if (this.#spentMs === undefined) setImmediate(() => this.#endTurn());
    this.#spentMs ??= 0;
    let now = this.#clock.now();
    const startedAt = now - this.#spentMs;
    while (this.#oldest && this.#spentMs < sliceMs) {
      const { first } = this.#line;
      if (first && !this.#isNewcomersTurn(startedAt)) this.#serve(first, now);
      // Also if that has used up the slice, since the same may happen in every slice.
      if (this.#isNewcomersTurn(startedAt)) this.#meet();
      now = this.#clock.now();
      this.#spentMs = now - startedAt;
    }
  }

  /** Nothing waits until the function that it returns is called, once. */
  watch(): Cancel {
    this.#watchers++;
    this.flush();
    return () => {
      this.#watchers--;
    };
  }

  /** Forgets what waits. */
  stop(): void {
    this.#cancelHold();
    while (this.#oldest) this.#dropOldest(this.#clock.now());
  }

  get #oldest(): Waiting | undefined {
    return this.#newcomers.oldest ?? this.#line.first;
  }

  #cancelHold(): void {
    this.#cancel?.();
    this.#cancel = undefined;
  }

  #admit({ payload, admit }: Message): void {
    try {
      admit(payload);
    } catch (err) {
      this.#log.error({ err }, "a snapshot could not be admitted");
    }
  }

  #endTurn(): void {
    const wasCutShort = (this.#spentMs ?? 0) >= sliceMs;
    this.#spentMs = undefined;
    if (wasCutShort) this.flush();
  }

  #isNewcomersTurn(sliceStartedAt: number): boolean {
    if (!this.#newcomers.oldest) return false;
    return !this.#line.first || this.#clock.now() - sliceStartedAt >= othersFirstMs;
  }

  /** A hub that cannot keep up would never get through all that each newcomer has sent while it waited. */
  #meet(): void {
    const now = this.#clock.now();
    for (let next = this.#newcomers.next; next; next = this.#newcomers.next) {
      const isOverloaded = this.#droppedLately(now) || now - next.since >= newcomersPatienceMs;
      const passes = isOverloaded && isOvertaken(next);
      this.#newcomers.shift();
      if (!passes) {
        this.#admit(next);
        return;
      }
      this.#countDrop(now);
    }
  }

  #droppedLately(now: number): boolean {
    return now - this.#droppedAt < recoveryMs;
  }

  #serve(first: Waiting, now: number): void {
    const isBusy = this.#line.messages > most.messages || this.#newcomers.oldest !== undefined;
    const isNewcomer = this.#newcomers.has(first.site) || (isBusy && !this.#hasMet(first.site));
    if (this.#shift(first, now) === "overtaken") this.#countDrop(now);
    else if (isNewcomer) this.#setAside(first, now);
    else this.#admit(first);
  }

  #setAside(message: Message, now: number): void {
    while (!this.#newcomers.push(message)) {
      if (!this.#newcomers.dropOldest()) {
        this.#admit(message);
        return;
      }
      this.#countDrop(now);
    }
  }

  /** Each snapshot is whole in itself, so the oldest is the least loss. */
  #dropOldest(now: number): void {
    const { first, hasAllItsSlabs } = this.#line;
    if ((hasAllItsSlabs || !this.#newcomers.dropOldest()) && first) this.#shift(first, now);
  }

  #shift(first: Waiting, now: number): "overtaken" | undefined {
    const passes = this.#shedding.passesOver(first, now);
    this.#line.remove(first);
    return passes ? "overtaken" : undefined;
  }

  #countDrop(now: number): void {
    this.#droppedAt = now;
    if (this.dropped++ % 10_000 > 0) return;
    this.#log.warn(
      { dropped: this.dropped, fix: "give the hub more CPU, turn on `encoding: packed`, or split the fleet" },
      "snapshots arrive faster than they can be admitted; dropping the oldest",
    );
  }
}
