import { isDeepStrictEqual } from "node:util";
import { startBroker } from "@gridsig/broker";
import { siteOfSubject, subjects } from "@gridsig/contract";
import { Fleet } from "@gridsig/fleet";
import { type Clock, type Logger, systemClock } from "@gridsig/runtime";
import { listen } from "@gridsig/runtime/http";
import { BrokerLink } from "@gridsig/runtime/nats";
import { createHubApp } from "./app.ts";
import { BrokerWatch } from "./ingest/broker-watch.ts";
import { Ingest } from "./ingest/ingest.ts";
import type { HubSettings } from "./settings/index.ts";

export interface HubOptions {
  readonly settings: HubSettings;
  readonly log: Logger;
  readonly clock?: Clock;
}

export interface Hub {
  readonly url: string;
  /** Where agents reach the broker. */
  readonly brokerServers: string[];
  reload(settings: HubSettings): void;
  stop(): Promise<void>;
}

const sweepEveryMs = 250;
const fixedAtStart = ["listen", "nats", "brokerListen"] as const;

export async function startHub({ settings, log, clock = systemClock }: HubOptions): Promise<Hub> {
  const ownBroker = settings.nats
    ? undefined
    : await startBroker({ listen: settings.brokerListen, log, clock });
  const nats = settings.nats ?? { servers: ownBroker ? [ownBroker.url] : [] };

  const fleet = new Fleet(clock);
  const ingest = new Ingest(fleet, settings.maxSites, log);
  const link = new BrokerLink({ settings: nats, name: "gridsig hub", clock, log });
  const broker = new BrokerWatch(link, clock);
  link.subscribe(subjects.allSignals, (subject, payload) =>
    ingest.receive(siteOfSubject(subject), payload, broker.stallMs),
  );
  link.on("connect", () => link.publish(subjects.resync));
  const stopSweeping = clock.every(sweepEveryMs, () => ingest.sweep(broker.mayBlame));
  const app = await createHubApp({ fleet, ingest, broker }, log);

  const stop = async (): Promise<void> => {
    stopSweeping();
    broker.stop();
    await app.close();
    await link.stop();
    await ownBroker?.stop();
  };
  try {
    const url = await listen(app, settings.listen);
    log.info({ url, broker: nats.servers.join(",") }, "listening");
    const reload = (next: HubSettings): void => {
      ingest.maxSites = next.maxSites;
      const fixed = fixedAtStart.filter((key) => !isDeepStrictEqual(next[key], settings[key]));
      if (fixed.length > 0) log.warn({ settings: fixed }, "these settings take effect at the next start");
    };
    return { url, brokerServers: [...nats.servers], reload, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
