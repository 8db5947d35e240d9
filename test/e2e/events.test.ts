import { readdirSync } from "node:fs";
import { jetStreamConfig } from "@gridsig/broker";
import { subjects } from "@gridsig/contract";
import { jetstreamManager } from "@nats-io/jetstream";
import { expect, test } from "vitest";
import {
  connectPublisher,
  eventually,
  getJson,
  onCleanup,
  snapshotOf,
  startHub,
  startJetStreamCluster,
  startNatsProcess,
  tempDir,
} from "../kit/index.ts";

const line = ({ kind, provider, to }) => [kind, provider, to].filter(Boolean).join(" ");
const failed = "provider_changed chat Other";
const recovered = "provider_changed chat Ready";

async function siteOn(url, site = "eu", fields = {}) {
  const publisher = await connectPublisher(url);
  return (ready) =>
    publisher.publish(
      site,
      snapshotOf(site, [{ name: "chat", signals: { grid_provider_ready: ready } }], fields),
    );
}

function expectEvents(hub, lines, { query = "", partial = false } = {}) {
  return eventually(async () => {
    const page = await getJson(`${hub.url}/v1/events?${query}`);
    expect({ lines: page.events.map(line), partial: page.partial }).toEqual({ lines, partial });
    return page;
  });
}

async function follow(hub, lastEventId) {
  const response = await fetch(`${hub.url}/v1/events`, {
    headers: { accept: "text/event-stream", "last-event-id": lastEventId },
  });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  onCleanup(() => reader.cancel().catch(() => {}));
  let text = "";
  return async (count) => {
    const events = () => [...text.matchAll(/event: fleet-event\nid: .*\ndata: (.*)\n\n/g)];
    while (events().length < count) {
      const { value, done } = await reader.read();
      if (done) break;
      text += value;
    }
    return events().map(([, data]) => line(JSON.parse(data)));
  };
}

test("two hubs record each transition once, and the log outlives hubs and broker", async () => {
  const config = jetStreamConfig(tempDir(), "disk");
  const nats = await startNatsProcess({ config });
  const [a, b] = await Promise.all([startHub({ nats: nats.url }), startHub({ nats: nats.url })]);
  const send = await siteOn(nats.url);
  for (const ready of [1, 0, 1]) send(ready);
  const { events } = await expectEvents(a, ["site_live", failed, recovered]);
  expect((await expectEvents(b, ["site_live", failed, recovered])).events).toEqual(events);

  const resumed = await follow(b, events[1].id);
  send(0);
  expect(await resumed(2)).toEqual([recovered, failed]);

  await Promise.all([a.stop(), b.stop()]);
  await nats.stop();
  await startNatsProcess({ config, port: nats.port });
  const c = await startHub({ nats: nats.url });
  const sendAgain = await siteOn(nats.url);
  for (const ready of [0, 1]) sendAgain(ready);
  await expectEvents(c, ["site_live", failed, recovered, failed, recovered]);
  await expectEvents(c, [failed, recovered], { query: `after=${events[2].id}` });
  await expectEvents(c, ["site_live"], { query: "kind=site_live&site=eu&last=1" });

  const manager = await jetstreamManager((await connectPublisher(nats.url)).connection);
  await manager.streams.purge("GRIDSIG_EVENTS");
  await eventually(async () =>
    expect((await fetch(`${c.url}/v1/events?after=${events[0].id}`)).status).toBe(410),
  );
  for (const query of ["after=x", "kind=x", "site=*", "since=x", "limit=0", "x=1"]) {
    expect((await fetch(`${c.url}/v1/events?${query}`)).status, query).toBe(400);
  }
});

test("on a cluster the stream is replicated, and two nodes' hubs share it", async () => {
  const [one, two, three] = await startJetStreamCluster();
  const hubs = await Promise.all([startHub({ nats: one.url }), startHub({ nats: two.url })]);
  for (const hub of hubs) await expectEvents(hub, []);
  const manager = await jetstreamManager((await connectPublisher(one.url)).connection);
  expect((await manager.streams.info("GRIDSIG_EVENTS")).config.num_replicas).toBe(3);
  const send = await siteOn(one.url);
  for (const ready of [1, 0]) send(ready);
  const [a, b] = await Promise.all(hubs.map((hub) => expectEvents(hub, ["site_live", failed])));
  expect(a.events).toEqual(b.events);

  await three.stop();
  send(1);
  for (const hub of hubs) await expectEvents(hub, ["site_live", failed, recovered]);
});

test("a site that died while no hub ran is recorded as silent", async () => {
  const nats = await startNatsProcess({ config: jetStreamConfig(tempDir(), "disk") });
  const first = await startHub({ nats: nats.url });
  (await siteOn(nats.url, "eu", { intervalMs: 1000 }))(1);
  await expectEvents(first, ["site_live"], { query: "kind=site_live" });
  await first.stop();
  await expectEvents(await startHub({ nats: nats.url }), ["site_live", "site_silent"]);
});

test("without JetStream events come from memory, and are stored once it is there", async () => {
  const nats = await startNatsProcess();
  const hub = await startHub({ nats: nats.url });
  const { connection } = await connectPublisher(nats.url);
  const published = [];
  connection.subscribe(subjects.events("eu"), {
    callback: (_, message) => published.push(line(message.json())),
  });
  await connection.flush();
  const send = await siteOn(nats.url);
  for (const ready of [1, 0]) send(ready);
  await expectEvents(hub, ["site_live", failed], { partial: true });
  await eventually(() => expect(published).toEqual(["site_live", failed]));
  expect((await getJson(`${hub.url}/v1/signals`)).sites).toMatchObject([{ name: "eu", state: "live" }]);

  await nats.stop();
  await expectEvents(hub, ["site_live", failed], { partial: true });
  await startNatsProcess({ port: nats.port, config: jetStreamConfig(tempDir(), "disk") });
  await expectEvents(hub, ["site_live", failed]);
});

test("a hub with no state keeps events in its broker's memory, and nothing on disk", async () => {
  const TMPDIR = tempDir();
  const hub = await startHub({ env: { TMPDIR } });
  (await siteOn((await hub.waitForLog("listening")).broker))(1);
  await expectEvents(hub, ["site_live"]);
  await hub.stop();
  expect(readdirSync(TMPDIR)).toEqual([]);
});
