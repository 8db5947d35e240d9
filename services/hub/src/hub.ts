import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { isDeepStrictEqual } from "node:util";
import { encodingFlag, type Receipt, subjects } from "@gridsig/contract";
import { Fleet } from "@gridsig/fleet";
import { listen } from "@gridsig/http";
import { BrokerLink } from "@gridsig/link";
import { type Clock, type Logger, systemClock } from "@gridsig/runtime";
import { createHubApp } from "./app.ts";
import { watchBrokerSafety } from "./broker-safety.ts";
import { Drains } from "./drains/drains.ts";
import { EventLog } from "./events/event-log.ts";
import { entranceOf } from "./http/pulse.ts";
import { hubBroker } from "./hub-broker.ts";
import { Batch } from "./ingest/backlog/batch.ts";
import { BrokerWatch } from "./ingest/broker-watch.ts";
import { Doze } from "./ingest/doze.ts";
import { Ingest } from "./ingest/ingest.ts";
import { LinkPool } from "./ingest/link-pool.ts";
import type { ReceiptBody } from "./ingest/receipts.ts";
import { Subscriptions } from "./ingest/subscriptions.ts";
import { Notifier } from "./notify/notifier.ts";
import { watchOtherHubs } from "./pair/other-hubs.ts";
import { policyOf } from "./policy.ts";
import { openState } from "./roster/hub-state.ts";
import { type Roster, rosterOf } from "./roster/roster.ts";
import { RosterKeeper } from "./roster/roster-keeper.ts";
import { RouteTable } from "./route-table.ts";
import type { HubSettings } from "./settings/index.ts";
import { UnmatchedNames } from "./unmatched-names.ts";

export interface HubOptions {
  readonly settings: HubSettings;
  readonly log: Logger;
  readonly clock?: Clock;
}

export interface Hub {
  readonly url: string;
  /** Where agents reach the broker. */
  readonly brokerServers: string[];
  reload(settings: HubSettings): Promise<void>;
  stop(): Promise<void>;
}

const sweepEveryMs = 250;
const fixedAtStart = [
  "listen",
  "http",
  "nats",
  "jetStreamDomain",
  "state",
  "brokerListen",
  "brokerWebsocketListen",
  "advertise",
] as const;

export async function startHub({ settings: initial, log, clock = systemClock }: HubOptions): Promise<Hub> {
  const state = initial.state === undefined ? undefined : await openState(initial.state);
  const sites = rosterOf(initial, state) ?? [];
  let isHeard = (): boolean => false;
  const server = await hubBroker({ settings: initial, state, sites, isHeard: () => isHeard(), log, clock });

  const hubId = `${hostname().slice(0, 63)}-${randomUUID().slice(0, 8)}`;
  const dial = (): BrokerLink =>
    new BrokerLink({ settings: server.nats, name: `gridsig hub ${hubId}`, lendsPayloads: true, clock, log });
  const link = dial();
  const links = new LinkPool(link, dial);
  const batch: Batch = new Batch(clock, log, (site) => fleet.site(site)?.snapshot !== undefined);
  const broker = new BrokerWatch(links, clock, batch);
  const doze = new Doze({ link: links, broker, batch, clock });
  isHeard = () => broker.connected && broker.stallMs === 0;
  const brokerFlaws = watchBrokerSafety(link, initial, log);
  const otherHubs =
    state && !initial.nats ? watchOtherHubs({ link, nats: server.nats, state, clock, log }) : undefined;
  const fleet = new Fleet(clock, broker);
  let { encoding } = initial;
  const resync = (): void => void link.publish(subjects.resync, encodingFlag(encoding));
  const sendReceipt = (site: string, body: ReceiptBody): void => {
    const receipt: Receipt = { hubId, ...body, encoding: encodingFlag(encoding) };
    link.publish(subjects.receipts(site), JSON.stringify(receipt));
  };
  const events = new EventLog({ link, broker, jetStreamDomain: server.jetStreamDomain, clock, log });
  const ingest = new Ingest({ fleet, log, sendReceipt, events }, initial.maxSites);
  const table = new RouteTable(fleet);
  const notifier = new Notifier({ fleet, table, ingest, events, broker, link, clock, log });
  const durable = state !== undefined || initial.nats !== undefined;
  const drains = new Drains({ link, fleet, events, jetStreamDomain: server.jetStreamDomain, durable, log });
  const unmatched = new UnmatchedNames(fleet, broker, log);
  const receive = (site: string, payload: Uint8Array, mute: () => void): void => {
    const at = clock.now();
    const arrival = { at, stallMs: doze.hear(payload.length, at) };
    batch.add(site, payload, (copy) => {
      if (ingest.receive(site, copy, arrival)) mute();
    });
  };
  const subscriptions = new Subscriptions({ link: links, receive, clock, log });
  const apply = (settings: HubSettings, roster: Roster): void => {
    const names = roster?.map(({ name }) => name);
    fleet.policy = policyOf(settings, roster, drains.storedDrainOf);
    ingest.maxSites = settings.maxSites;
    ingest.setRoster(roster);
    batch.expect(roster?.length ?? settings.maxSites);
    events.roster = names && new Set(names);
    drains.setRoster(roster);
    unmatched.follow(settings, roster);
    subscriptions.follow(names);
    notifier.configure(settings.notify);
  };
  const keeper = new RosterKeeper({ settings: initial, state, broker: server, apply, clock, log });
  links.on("connect", resync);

  const stopSweeping = clock.every(sweepEveryMs, () => {
    batch.flush();
    ingest.sweep(broker.mayBlame);
    doze.review();
  });
  let closeApp = async (): Promise<void> => {};
  async function stop(): Promise<void> {
    stopSweeping();
    events.stop();
    drains.stored.stop();
    unmatched.stop();
    await otherHubs?.stop();
    await keeper.stop();
    notifier.stop();
    subscriptions.stop();
    batch.flush();
    batch.stop();
    broker.stop();
    await closeApp();
    await links.stop();
    await server.stop();
  }

  async function reload(next: HubSettings): Promise<void> {
    await keeper.reload(next);
    const backToJson = encoding === "packed" && next.encoding === "json";
    encoding = next.encoding;
    if (backToJson) resync();
    const fixed = fixedAtStart.filter((key) => !isDeepStrictEqual(next[key], initial[key]));
    if (fixed.length > 0) log.warn({ settings: fixed }, "these settings take effect at the next start");
  }

  try {
    const context = {
      fleet,
      table,
      notifier,
      ingest,
      batch,
      doze,
      events,
      drains,
      broker,
      entrance: entranceOf(initial, server.nats),
      brokerFlaws,
      otherHubs,
      certificates: () => server.certificates(),
    };
    const app = await createHubApp(context, log, initial.http);
    closeApp = () => app.close();
    const url = await listen(app, initial.listen);
    log.info({ url, broker: server.nats.servers.join(","), hubId }, "listening");
    return { url, brokerServers: [...server.nats.servers], reload, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
