import type { Cancel, Clock, Logger } from "@gridsig/runtime";

const holdMs = 100;
/** A batch is one stretch in which nothing else runs, and its payloads are held until then. */
const most = { messages: 16, bytes: 512 * 1024 };

/**
 * Lets messages wait a moment, to be admitted together while the processor's caches are warm, which saves a tenth
 * of a hub's time. No reader can tell: each calls `flush` first, or `watch`.
 */
export class Batch {
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #waiting: (() => void)[] = [];
  #bytes = 0;
  #cancel: Cancel | undefined;
  #watchers = 0;

  constructor(clock: Clock, log: Logger) {
    this.#clock = clock;
    this.#log = log;
  }

  add(bytes: number, admit: () => void): void {
    this.#waiting.push(admit);
    this.#bytes += bytes;
    const full = this.#waiting.length >= most.messages || this.#bytes >= most.bytes;
    if (full || this.#watchers > 0) this.flush();
    else this.#cancel ??= this.#clock.after(holdMs, () => this.flush());
  }

  flush(): void {
    this.#cancel?.();
    this.#cancel = undefined;
    this.#bytes = 0;
    for (const admit of this.#waiting.splice(0)) {
      try {
        admit();
      } catch (err) {
        this.#log.error({ err }, "a snapshot could not be admitted");
      }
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
}
