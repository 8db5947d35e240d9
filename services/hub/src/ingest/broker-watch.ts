import type { Cancel, Clock } from "@gridsig/runtime";

export interface WatchedLink {
  readonly connected: boolean;
  flush(): Promise<boolean>;
  on(event: "connect", listener: () => void): unknown;
}

const pingEveryMs = 250;
/** The wait for the next ping and a long round trip are no stall. */
const allowanceMs = 750;
const warmUpMs = 2000;
/** After a broker's return, agents take up to a second to redial and another to be heard. */
const blameAfterMs = 3000;

/**
 * How well the hub itself hears. The broker answers a ping after all that it had queued before, so a message
 * may be as old as the last ping answered, and no older.
 */
export class BrokerWatch {
  readonly #link: WatchedLink;
  readonly #clock: Clock;
  readonly #cancel: Cancel;
  #connectedAt: number | undefined;
  #answeredPingAt = 0;
  #pinging = false;
  #everWarm = false;

  constructor(link: WatchedLink, clock: Clock) {
    this.#link = link;
    this.#clock = clock;
    link.on("connect", () => {
      this.#connectedAt = this.#answeredPingAt = clock.now();
    });
    this.#cancel = clock.every(pingEveryMs, () => void this.#ping());
  }

  get connected(): boolean {
    return this.#link.connected;
  }

  /** For how long a message that is read now may have waited for the hub. */
  get stallMs(): number {
    return Math.max(0, this.#clock.now() - this.#answeredPingAt - allowanceMs);
  }

  /** Connected for long enough to have heard every site that runs. */
  get warm(): boolean {
    return this.#heardFor(warmUpMs);
  }

  /** Until then an empty answer would mean "not heard yet", and must not read as "no providers". */
  get everWarm(): boolean {
    this.#everWarm ||= this.warm;
    return this.#everWarm;
  }

  /** Whether a site's silence is the site's, and not the hub's own deafness. */
  get mayBlame(): boolean {
    return this.#heardFor(blameAfterMs) && this.stallMs === 0;
  }

  stop(): void {
    this.#cancel();
  }

  #heardFor(ms: number): boolean {
    return this.connected && this.#connectedAt !== undefined && this.#clock.now() - this.#connectedAt >= ms;
  }

  async #ping(): Promise<void> {
    this.#everWarm ||= this.warm;
    if (this.#pinging || !this.connected) return;
    this.#pinging = true;
    const sentAt = this.#clock.now();
    if (await this.#link.flush()) this.#answeredPingAt = sentAt;
    this.#pinging = false;
  }
}
