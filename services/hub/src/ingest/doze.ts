import { type Clock, sleep } from "@gridsig/runtime";

export interface DozeOptions {
  readonly link: { doze(dozing: boolean): boolean; flush(): Promise<boolean> };
  readonly broker: { readonly mayBlame: boolean; readonly stallMs: number; readonly heardUntil: number };
  readonly batch: { readonly watched: boolean };
  readonly clock: Clock;
}

/** Between two reviews. Fewer messages leave nothing to save, and more bytes would pile up in the broker. */
const worthwhile = { leastMessages: 8, mostBytes: 4 * 1024 * 1024 };
const awakeAfterReadMs = 1000;
/** A reader waits no longer for a distant or a frozen broker. What the hub holds is as old as it says either way. */
const patienceMs = 50;

/**
 * While nobody reads a busy hub, lets it take its snapshots from the broker only with each ping, four times a second.
 * Waking for a message costs the hub and the broker more than admitting it does.
 */
export class Doze {
  readonly #options: DozeOptions;
  #messages = 0;
  #bytes = 0;
  #dozing = false;
  #wokeAt = Number.NEGATIVE_INFINITY;
  #readAt = Number.NEGATIVE_INFINITY;
  #catchingUp: Promise<unknown> | undefined;

  constructor(options: DozeOptions) {
    this.#options = options;
  }

  /** Counts a message, and says for how long it may have waited for the hub. */
  hear(bytes: number, now: number): number {
    const { broker } = this.#options;
    this.#messages++;
    this.#bytes += bytes;
    return this.#dozing || broker.heardUntil < this.#wokeAt ? now - broker.heardUntil : broker.stallMs;
  }

  review(): void {
    const { broker, batch, clock } = this.#options;
    const isWorthwhile = this.#messages >= worthwhile.leastMessages && this.#bytes <= worthwhile.mostBytes;
    const isUnread = !batch.watched && clock.now() - this.#readAt >= awakeAfterReadMs;
    this.#messages = this.#bytes = 0;
    this.#set(isWorthwhile && isUnread && broker.mayBlame);
  }

  /** For a reader. Resolves once all that had reached the broker has been read; nothing if that is so already. */
  rouse(): Promise<unknown> | undefined {
    const { link, clock } = this.#options;
    this.#readAt = clock.now();
    if (this.#dozing) {
      this.#set(false);
      this.#catchingUp = Promise.race([link.flush(), sleep(clock, patienceMs)]).finally(() => {
        this.#catchingUp = undefined;
      });
    }
    return this.#catchingUp;
  }

  #set(mayDoze: boolean): void {
    const dozing = this.#options.link.doze(mayDoze);
    if (this.#dozing && !dozing) this.#wokeAt = this.#options.clock.now();
    this.#dozing = dozing;
  }
}
