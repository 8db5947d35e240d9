import { EventEmitter } from "node:events";
import type { MessageHandler } from "@gridsig/link";
import type { Cancel } from "@gridsig/runtime";
import { maxSubscriptions } from "../roster/access.ts";
import type { WatchedLink } from "./broker-watch.ts";

export interface PooledLink extends WatchedLink {
  subscribe(subject: string, handler: MessageHandler): Cancel;
  doze(dozing: boolean): boolean;
  stop(): Promise<void>;
}

interface Member {
  readonly link: PooledLink;
  subscriptions: number;
  /** Whether the hub is deaf without it. */
  needed: boolean;
}

/** The rest are left for the event log, which shares the first link. */
export const sitesPerLink = maxSubscriptions - 96;

/**
 * As many links as the hub's subscriptions need, seen as one: it is connected while all of them are, and a flush
 * waits for the slowest. One wildcard would need one link, but could leave out neither a flooder nor another hub's sites.
 */
export class LinkPool extends EventEmitter<{ connect: []; disconnect: [] }> {
  readonly #members: Member[] = [];
  readonly #open: () => PooledLink;
  #wasConnected = false;

  constructor(first: PooledLink, open: () => PooledLink) {
    super();
    this.#open = open;
    this.#add(first);
  }

  get connected(): boolean {
    return this.#members.every(({ link, needed }) => link.connected || !needed);
  }

  subscribe(subject: string, handler: MessageHandler): Cancel {
    const member =
      this.#members.find(({ subscriptions }) => subscriptions < sitesPerLink) ?? this.#add(this.#open());
    member.subscriptions++;
    const unsubscribe = member.link.subscribe(subject, handler);
    return () => {
      member.subscriptions--;
      unsubscribe();
    };
  }

  async flush(): Promise<boolean> {
    const links = this.#members.filter(({ needed }) => needed).map(({ link }) => link);
    return (await Promise.all(links.map((link) => link.flush()))).every(Boolean);
  }

  doze(dozing: boolean): boolean {
    return this.#members.map(({ link }) => link.doze(dozing)).includes(true);
  }

  async stop(): Promise<void> {
    await Promise.all(this.#members.map(({ link }) => link.stop()));
  }

  #add(link: PooledLink): Member {
    // A roster that grows must not make a ready hub unready while the new link dials.
    const member = { link, subscriptions: 0, needed: !this.#wasConnected };
    this.#members.push(member);
    link.on("connect", () => {
      member.needed = true;
      this.#announce();
    });
    link.on("disconnect", () => this.#announce());
    return member;
  }

  #announce(): void {
    const { connected } = this;
    if (connected === this.#wasConnected) return;
    this.#wasConnected = connected;
    this.emit(connected ? "connect" : "disconnect");
  }
}
