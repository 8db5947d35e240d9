import type { Cancel, Clock } from "@gridsig/runtime";

export interface WatchedLink {
  readonly connected: boolean;
  flush(): Promise<boolean>;
  on(event: "connect" | "disconnect", listener: () => void): unknown;
}

/** What has been read from the broker, and is not admitted yet. */
export interface Backlog {
  readonly behind: boolean;
}

const pingEveryMs = 250;
/** The wait for the next ping and a long round trip are no stall. */
const allowanceMs = 750;
const warmUpMs = 2000;
/** A change of node, or a broker that cuts the hub off in one site's flood, costs no reading its window. */
const blipMs = 1000;
/** After a broker's return, agents take up to a second to redial and another to be heard. */
const blameAfterMs = 3000;

/**
 * How well the hub itself hears. The broker answers a ping after all that it had queued before, so a message
 * may be as old as the last ping answered, and no older.
 */
export class BrokerWatch {
  readonly #link: WatchedLink;
  readonly #clock: Clock;
  readonly #backlog: Backlog;
  readonly #cancel: Cancel;
  #connectedAt: number | undefined;
  /** When a connection ended that had been warm. */
  #cooledAt: number | undefined;
  #warmAt = Number.POSITIVE_INFINITY;
  #answeredPingAt = 0;
  #pinging = false;
  #everWarm = false;

  constructor(link: WatchedLink, clock: Clock, backlog: Backlog = { behind: false }) {
    this.#link = link;
    this.#backlog = backlog;
    this.#clock = clock;
    link.on("connect", () => {
      const now = clock.now();
      const blip = this.#cooledAt !== undefined && now - this.#cooledAt <= blipMs;
      this.#warmAt = blip ? now : now + warmUpMs;
      this.#connectedAt = this.#answeredPingAt = now;
    });
    link.on("disconnect", () => {
      this.#cooledAt = clock.now() >= this.#warmAt ? clock.now() : undefined;
    });
    this.#cancel = clock.every(pingEveryMs, () => void this.#ping());
  }

  get connected(): boolean {
    return this.#link.connected;
  }

  get behind(): boolean {
    return this.#backlog.behind;
  }

  /** All that reached the broker before then has been read. */
  get heardUntil(): number {
    return this.#answeredPingAt;
  }

  /** For how long a message that is read now may have waited for the hub. */
  get stallMs(): number {
    return Math.max(0, this.#clock.now() - this.#answeredPingAt - allowanceMs);
  }

  /** Connected for long enough to have heard every site that runs. A new hub must also have admitted what it heard. */
  get warm(): boolean {
    const isDue = this.connected && this.#clock.now() >= this.#warmAt;
    return isDue && (this.#everWarm || !this.#backlog.behind);
  }

  /** Until then an empty answer would mean "not heard yet", and must not read as "no providers". */
  get everWarm(): boolean {
    this.#everWarm ||= this.warm;
    return this.#everWarm;
  }

  /** Whether a site's silence is the site's, and not the hub's own deafness. */
  get mayBlame(): boolean {
    return this.#heardFor(blameAfterMs) && this.stallMs === 0 && !this.#backlog.behind;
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
