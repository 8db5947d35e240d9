// The work at the centre: sites of 64 providers with 16 signals, whose values are new each second.

import { setTimeout } from "node:timers/promises";
import { type ProviderSignals, providerSignalNames, providerSignals, subjects } from "@gridsig/contract";
import { seededRandom } from "@gridsig/simulator";
import { packedCodec } from "@gridsig/wire";
import { encode } from "cborg";
import { onCleanup } from "../../kit/index.ts";
import { Publisher } from "./publisher.ts";
import type { Tls } from "./tls.ts";

export const providersPerSite = 64;
export const signalsPerProvider = 16;

/** Made ahead and sent in turn, so that making them does not take the two cores from what is measured. */
const variants = 16;
const random = seededRandom(1);

function signals(): ProviderSignals {
  const values = providerSignalNames.slice(0, signalsPerProvider).map((name): [string, number] => {
    if (name === "grid_provider_ready") return [name, 1];
    const isFraction = providerSignals[name].max === 1 || /ratio|seconds/.test(name);
    return [name, isFraction ? random() : Math.floor(random() * 1000)];
  });
  return Object.fromEntries(values);
}

const seconds = Array.from({ length: variants }, () =>
  Array.from({ length: providersPerSite }, (_, index) => ({
    name: `p${index}`,
    engine: "vllm",
    reason: "Ready",
    ageMs: 5,
    signals: signals(),
  })),
);

const texts = seconds.map((providers) =>
  Buffer.from(
    providerSignalNames
      .slice(0, signalsPerProvider)
      .flatMap((name) =>
        providers.map((provider) => `${name}{grid_provider="${provider.name}"} ${provider.signals[name]}\n`),
      )
      .join(""),
  ),
);

/** One site's present values, as a peer scrapes them. */
export const siteText = (): Buffer => texts[Math.floor(Date.now() / 1000) % variants] ?? Buffer.alloc(0);

export const siteNames = (count: number): string[] =>
  Array.from({ length: count }, (_, index) => `site-${index}`);

/** Stamped JSON has a new text each time: its first provider's message is `@` and the time. */
export type Encoding = "JSON" | "stamped JSON" | "packed" | "packed, with a new layout each time";

export interface Publishing {
  /** How many snapshots the first site has sent. */
  rounds(): number;
  /** Stops at the end of a round, and resolves with how many snapshots were sent. */
  stop(): Promise<number>;
}

export interface PublishingOptions {
  readonly servers: readonly string[];
  readonly sites: number;
  readonly providers?: number;
  /** Every provider then serves it, at an address. */
  readonly model?: string;
  readonly tls?: Tls | undefined;
  readonly encoding?: Encoding;
  /** In JSON, one site is stamped all the same. */
  readonly stampedSite?: string;
  /** Otherwise each provider's count of ready endpoints is new each second, like its load. */
  readonly steadyEndpoints?: boolean | undefined;
  /** By default all sites start within the first second. */
  readonly joiningPerSecond?: number | undefined;
  /** How many connections the sites share, as they do behind leaf nodes. By default each has its own. */
  readonly connections?: number | undefined;
}

/** A message is a head that is made when it is sent, and the tail of one variant. */
interface Encoder {
  head(site: string, seq: number, now: number): string | Uint8Array;
  tail(providers: readonly object[], variant: number): Uint8Array;
}

const json: Encoder = {
  head: (site, seq, now) =>
    `{"site":"${site}","agentId":"a","seq":${seq},"intervalMs":1000,"uptimeMs":${Math.round(now)},"providers":[{`,
  tail: (providers) => Buffer.from(`${JSON.stringify(providers).slice("[{".length)}}`),
};

/** The empty byte strings make the array's length right, and take a byte each. */
const packed: Encoder = {
  head: (site, seq, now) =>
    encode([1, site, "a", seq, Math.round(now), Buffer.of(), Buffer.of()]).subarray(0, -2),
  tail(providers) {
    const message = packedCodec.encode({
      site: "",
      agentId: "",
      seq: 0,
      intervalMs: 1000,
      uptimeMs: 0,
      providers: [...providers],
    });
    return message.subarray(encode([1, "", "", 0, 0]).length);
  },
};

const encoders: Readonly<Record<Encoding, Encoder>> = {
  JSON: json,
  "stamped JSON": { ...json, head: (site, seq, now) => `${json.head(site, seq, now)}"message":"@${now}",` },
  packed,
  "packed, with a new layout each time": {
    head: packed.head,
    tail: ([first, ...rest], variant) =>
      packed.tail([{ ...first, message: `variant ${variant}` }, ...rest], variant),
  },
};

/** Each site publishes once a second. */
export async function startPublishing(options: PublishingOptions): Promise<Publishing> {
  const { servers, tls, model, providers = providersPerSite } = options;
  const offer = model && { baseUrl: "http://engine.example/v1", models: [{ name: model }] };
  const steady = options.steadyEndpoints && { grid_provider_ready_endpoints: 4 };
  const encoder = encoders[options.encoding ?? "JSON"];
  const tails = seconds.map((all, variant) =>
    encoder.tail(
      all
        .slice(0, providers)
        .map((provider) => ({ ...provider, ...offer, signals: { ...provider.signals, ...steady } })),
      variant,
    ),
  );
  const connections: Publisher[] = [];
  while (connections.length < (options.connections ?? options.sites))
    connections.push(await Publisher.connect(servers[connections.length % servers.length] ?? "", tls));
  const sites = siteNames(options.sites).map((site, index) => ({
    site,
    connection: connections[Math.floor((index * connections.length) / options.sites)],
  }));

  let [turn, sent] = [0, 0];
  let stopped = false;
  const startedAt = performance.now();
  const running = (async (): Promise<void> => {
    while (!stopped || turn % sites.length > 0) {
      const seq = Math.floor(turn / sites.length);
      const { site, connection } = sites[turn % sites.length] ?? {};
      const now = performance.now();
      const waitMs = startedAt + (turn * 1000) / sites.length - now;
      if (waitMs > 0 || !site || !connection) {
        await setTimeout(waitMs);
        continue;
      }
      const hasJoined = turn++ % sites.length < (seq + 1) * (options.joiningPerSecond ?? sites.length);
      if (!hasJoined) continue;
      connection.publish(
        subjects.signals(site),
        (site === options.stampedSite ? encoders["stamped JSON"] : encoder).head(site, seq, now),
        tails[seq % variants] ?? Buffer.alloc(0),
      );
      sent++;
    }
    await Promise.all(connections.map((connection) => connection.flush()));
  })();
  const stop = async (): Promise<number> => {
    stopped = true;
    await running;
    return sent;
  };
  onCleanup(stop);
  return { rounds: () => Math.ceil(turn / sites.length), stop };
}
