import type { Cancel, Clock, Logger } from "@gridsig/runtime";
import { PayloadPool, slabBytes } from "./payload-pool.ts";
import { type InLine, Shedding } from "./shedding.ts";

const holdMs = 100;
/** A batch is one stretch in which nothing else runs, and its payloads are held until then. */
const most = { messages: 16, bytes: 512 * 1024 };
/** Of one turn of the event loop. A turn also reads up to 2 MiB, and a broker drops a hub that reads too slowly. */
const sliceMs = 10;
/** A site whose snapshots were dropped is not to be blamed before the next have had their chance. */
const recoveryMs = 5000;

/** The payload is overwritten once this returns. */
type Admit = (payload: Uint8Array) => void;

interface Waiting extends InLine {
  readonly admit: Admit;
  next: Waiting | undefined;
}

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
  readonly #pool = new PayloadPool();
  readonly #shedding = new Shedding();
  #first: Waiting | undefined;
  #last: Waiting | undefined;
  #messages = 0;
  #bytes = 0;
  #cancel: Cancel | undefined;
  #watchers = 0;
  #droppedAt = Number.NEGATIVE_INFINITY;
  /** In this turn, if it has admitted anything. */
  #spentMs: number | undefined;

  constructor(clock: Clock, log: Logger) {
    this.#clock = clock;
    this.#log = log;
  }

  /** Whether a message has waited for longer than batching explains, or was dropped a moment ago. */
  get behind(): boolean {
    const now = this.#clock.now();
    return now - (this.#first?.since ?? now) > 2.5 * holdMs || now - this.#droppedAt < recoveryMs;
  }

  get watched(): boolean {
    return this.#watchers > 0;
  }

  add(site: string, payload: Uint8Array, admit: Admit): void {
    if (payload.length > slabBytes) {
      // Its refusal costs nothing, so it need not wait behind a backlog.
      this.flush();
      admit(payload);
      return;
    }
    const since = this.#clock.now();
    let copy = this.#pool.copy(payload, this.#first?.payload, since);
    for (; !copy; copy = this.#pool.copy(payload, this.#first?.payload, since)) {
      // Each snapshot is whole in itself, so the oldest is the least loss.
      this.#shift(since);
      this.#countDrop(since);
    }
    const waiting = { site, payload: copy, since, admit, next: undefined, sender: undefined };
    if (this.#last) this.#last.next = waiting;
    this.#first ??= waiting;
    this.#last = waiting;
    this.#messages++;
    this.#bytes += payload.length;
    const full = this.#messages >= most.messages || this.#bytes >= most.bytes;
    if (full || this.watched) this.flush();
    else this.#cancel ??= this.#clock.after(holdMs, () => this.flush());
  }

  /** Admits what waits, as far as this turn has time. The rest follows in the next turns. */
  flush(): void {
    this.#cancelHold();
    if (!this.#first) return;
    if (this.#spentMs === undefined) setImmediate(() => this.#endTurn());
    this.#spentMs ??= 0;
    let now = this.#clock.now();
    const startedAt = now - this.#spentMs;
    while (this.#first && this.#spentMs < sliceMs) {
      const waiting = this.#first;
      if (this.#shift(now) === "overtaken") this.#countDrop(now);
      else this.#admit(waiting);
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
    while (this.#first) this.#shift(this.#clock.now());
  }

  #cancelHold(): void {
    this.#cancel?.();
    this.#cancel = undefined;
  }

  #admit({ payload, admit }: Waiting): void {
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

  #shift(now: number): "overtaken" | undefined {
    const first = this.#first;
    if (!first) return undefined;
    const isOvertaken = this.#shedding.passesOver(first, now);
    this.#first = first.next;
    if (!first.next) this.#last = undefined;
    // Once it is in the old heap, a dead link would keep each later one alive through a young collection.
    first.next = undefined;
    this.#messages--;
    this.#bytes -= first.payload.length;
    return isOvertaken ? "overtaken" : undefined;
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
