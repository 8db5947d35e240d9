import type { RosterEntry } from "@gridsig/broker/roster";
import { byName, isDnsLabel, quote, unknownPeer } from "@gridsig/contract";
import type { Fleet } from "@gridsig/fleet";
import type { Logger } from "@gridsig/runtime";
import { BadNames } from "./bad-names.ts";
import type { Arrival } from "./delay-meter.ts";
import { Peer, type PeerOptions } from "./peer.ts";
import { RefusalLedger } from "./refusal-ledger.ts";

const forgetSiteMs = 60 * 60_000;
/** Longer than any agent's interval. */
const strangerQuietMs = 3 * 60_000;

/** Takes each message to its site's peer, and bounds how many sites there can be. */
export class Ingest {
  /** Refusals that belong to no known site. */
  readonly strangers: RefusalLedger;
  maxSites: number;

  readonly #options: PeerOptions;
  readonly #fleet: Fleet;
  readonly #log: Logger;
  readonly #peers = new Map<string, Peer>();
  readonly #badNames: BadNames;
  #hasRoster = false;

  constructor(options: PeerOptions, maxSites: number) {
    const { fleet, log } = options;
    this.#options = options;
    this.#fleet = fleet;
    this.maxSites = maxSites;
    this.#log = log;
    this.strangers = new RefusalLedger(unknownPeer, log);
    this.#badNames = new BadNames(log);
  }

  /** With a roster, its sites are known at once and no others are. Without one, any site may speak. */
  setRoster(roster: readonly RosterEntry[] | undefined): void {
    const now = this.#fleet.clock.now();
    this.#hasRoster = roster !== undefined;
    const entries = new Map(roster?.map((entry) => [entry.name, entry]));
    for (const name of entries.keys()) if (!this.#peers.has(name)) this.#add(name, now);
    for (const peer of this.#peers.values()) {
      peer.entry = entries.get(peer.name);
      if (roster && !peer.entry) this.#forget(peer.name, "site taken off the roster");
    }
  }

  hearsWholeRoster(): boolean {
    const now = this.#fleet.clock.now();
    return this.#hasRoster && [...this.#peers.values()].every((peer) => peer.isLive(now));
  }

  /** Returns whether the site is flooding the hub. */
  receive(site: string, payload: Uint8Array, arrival: Arrival): boolean {
    const peer = this.#peers.get(site) ?? this.#meet(site, arrival.at);
    return peer?.receive(payload, arrival) ?? false;
  }

  /** `mayBlame` is false while a site's silence may be the hub's own deafness. */
  sweep(mayBlame: boolean): void {
    const now = this.#fleet.clock.now();
    this.#badNames.sweep(now);
    this.strangers.settle(now, strangerQuietMs);
    if (!mayBlame) return;
    for (const peer of this.#peers.values()) {
      peer.sweep(now);
      if (!peer.entry && now - peer.heardAt > forgetSiteMs) {
        this.#forget(peer.name, "site forgotten after an hour of silence");
      }
    }
  }

  peer(site: string): Peer | undefined {
    return this.#peers.get(site);
  }

  peers(): Peer[] {
    return [...this.#peers.values()].sort(byName);
  }

  #meet(site: string, now: number): Peer | undefined {
    if (this.#hasRoster) return undefined;
    if (!isDnsLabel(site)) {
      this.#badNames.hear(site, now);
      this.strangers.record(
        { reason: "site", count: 1, example: `${quote(site)} is not a DNS-1123 label` },
        now,
      );
      return undefined;
    }
    if (this.#peers.size >= this.maxSites) {
      const example = `maxSites is ${this.maxSites}, and ${quote(site)} would be one more`;
      this.strangers.record({ reason: "site_cap", count: 1, example }, now);
      return undefined;
    }
    return this.#add(site, now);
  }

  #add(site: string, now: number): Peer {
    const peer = new Peer(site, now, this.#options);
    this.#peers.set(site, peer);
    return peer;
  }

  #forget(site: string, why: string): void {
    this.#peers.delete(site);
    this.#fleet.remove(site);
    this.#options.events?.forget(site);
    this.#log.info({ site }, why);
  }
}
