import { EventEmitter } from "node:events";
import { setImmediate } from "node:timers/promises";
import { signalsResponseSchema, sitesResponseSchema } from "@gridsig/contract";
import { Fleet } from "@gridsig/fleet";
import { FakeClock, recordingLogger } from "@gridsig/runtime/testing";
import { expect, onTestFinished, test } from "vitest";
import { createHubApp } from "./app.ts";
import { Batch } from "./ingest/backlog/batch.ts";
import { BrokerWatch } from "./ingest/broker-watch.ts";
import { Doze } from "./ingest/doze.ts";
import { Ingest } from "./ingest/ingest.ts";
import { RouteTable } from "./route-table.ts";

async function setUp() {
  const clock = new FakeClock();
  const { log } = recordingLogger();
  const link = Object.assign(new EventEmitter(), {
    connected: false,
    flush: async () => true,
    doze: (dozing) => dozing,
  });
  const fleet = new Fleet(clock);
  const ingest = new Ingest({ fleet, log, sendReceipt() {} }, 8);
  const batch = new Batch(clock, log, () => true);
  const broker = new BrokerWatch(link, clock);
  const doze = new Doze({ link, broker, batch, clock });
  const app = await createHubApp(
    {
      fleet,
      table: new RouteTable(fleet),
      ingest,
      batch,
      doze,
      broker,
      drains: { stored: { settled: true } },
      brokerFlaws: () => [],
      certificates: () => [],
    },
    log,
  );
  const providers = [{ name: "p", signals: { grid_provider_ready: 1, custom: 1 }, models: [{ name: "m" }] }];
  const body = { site: "eu", agentId: "a", seq: 1, intervalMs: 1000, providers };
  return {
    clock,
    link,
    doze,
    ingest,
    app,
    connect: () => Object.assign(link, { connected: true }).emit("connect"),
    send() {
      const arrival = { at: clock.now(), stallMs: 0 };
      batch.add("eu", Buffer.from(JSON.stringify(body)), (copy) => ingest.receive("eu", copy, arrival));
    },
    statuses: (...urls) => Promise.all(urls.map(async (url) => (await app.inject(url)).statusCode)),
    metrics: async () => (await app.inject("/metrics")).body,
  };
}

test("the API is unavailable until the hub has been connected for 2 s", async () => {
  const { clock, app, connect, statuses } = await setUp();
  await clock.advanceAsync(5000);
  connect();
  await clock.advanceAsync(1999);
  expect(await statuses("/v1/signals", "/v1/sites", "/readyz", "/healthz")).toEqual([503, 503, 503, 200]);
  expect((await app.inject("/v1/site/signals")).headers["retry-after"]).toBe("1");
  await clock.advanceAsync(1);
  expect(await statuses("/v1/signals", "/v1/sites", "/readyz", "/v1/sites/no")).toEqual([200, 200, 200, 404]);
});

test("a hub that has heard its whole roster is ready at once", async () => {
  const { ingest, connect, send, statuses, metrics } = await setUp();
  ingest.setRoster([{ name: "eu", keys: [], labels: {}, optional: true }]);
  connect();
  expect(await statuses("/v1/signals", "/readyz")).toEqual([503, 503]);
  send();
  expect(await statuses("/v1/signals", "/readyz")).toEqual([200, 200]);
  expect(await metrics()).toContain('grid_site_info{grid_site="eu",optional="true"} 1');
});

test("a read sees a snapshot that waits in the batch, aged from its arrival", async () => {
  const { clock, app, connect, send } = await setUp();
  connect();
  await clock.advanceAsync(2000);
  send();
  await clock.advanceAsync(80);
  expect((await app.inject("/v1/signals")).json().sites).toMatchObject([{ name: "eu", ageSeconds: 0.08 }]);
});

test("a read sees a snapshot that waits in the broker while the hub dozes, and a probe does not wake it", async () => {
  const { clock, app, link, doze, ingest, connect, send, statuses } = await setUp();
  connect();
  await clock.advanceAsync(3000);
  for (let heard = 0; heard < 8; heard++) doze.hear(1000, clock.now());
  doze.review();
  link.flush = () => setImmediate().then(send);
  expect(await statuses("/healthz", "/readyz")).toEqual([200, 200]);
  expect(ingest.site("eu")).toBeUndefined();
  expect((await app.inject("/v1/signals")).json().sites).toMatchObject([{ name: "eu" }]);
});

test("a watcher gets each snapshot with no wait, until it leaves", async () => {
  const { clock, app, ingest, connect, send } = await setUp();
  connect();
  await clock.advanceAsync(2000);
  onTestFinished(() => app.close());
  const response = await fetch(`${await app.listen({ host: "127.0.0.1", port: 0 })}/v1/watch`);
  send();
  const site = ingest.site("eu");
  expect(site.snapshotsApplied).toBe(1);

  await response.body.cancel();
  const waits = () => {
    const before = site.refusals.count("out_of_order");
    send();
    return site.refusals.count("out_of_order") === before;
  };
  await expect.poll(waits, { timeout: 20_000 }).toBe(true);
});

test("a site is blamed for its silence only while the hub hears the broker", async () => {
  const { clock, link, app, connect, send, statuses, metrics } = await setUp();
  connect();
  send();
  expect(await metrics()).toContain('grid_site_up{grid_site="eu"} 1');
  await clock.advanceAsync(5001);
  expect(await metrics()).toContain('grid_site_up{grid_site="eu"} 0');
  expect(await metrics()).toContain('grid_model_ready_providers{model="m"} 0');

  link.flush = () => new Promise(() => {});
  await clock.advanceAsync(1000);
  expect(await metrics()).not.toMatch(/grid_site_up|grid_model_ready_providers/);

  link.connected = false;
  expect(await statuses("/readyz")).toEqual([503]);
  expect((await app.inject("/v1/signals")).json().brokerConnected).toBe(false);
  expect(await metrics()).toContain("grid_nats_connected 0");
});

test("refusals are explained, their counters start at 0, and answers fit their schemas", async () => {
  const { clock, app, connect, send, metrics } = await setUp();
  connect();
  await clock.advanceAsync(2000);
  send();
  expect(await metrics()).toContain('grid_peer_signals_refused_total{peer="eu",reason="rate"} 0');
  expect(await metrics()).toContain('grid_peer_signals_refused_total{peer="_unknown",reason="site"} 0');
  const { sites } = sitesResponseSchema.parse((await app.inject("/v1/sites")).json());
  expect(sites[0].refusals).toMatchObject([
    { reason: "name", count: 1, example: expect.stringContaining("custom") },
  ]);
  const { count: _count, active: _active, ...part } = sites[0].refusals[0];
  expect(part).toMatchObject({ provider: expect.any(String), field: "custom" });
  expect(sites[0]).toMatchObject({ state: "live", ageSeconds: expect.any(Number) });
  expect((await app.inject("/v1/sites/eu")).json()).toEqual({ ...sites[0], refusedParts: [part] });
  expect(signalsResponseSchema.parse((await app.inject("/v1/signals")).json()).sites).toHaveLength(1);
});

test("OpenAPI describes each route, with the catalogue's help", async () => {
  const { app } = await setUp();
  const answer = await app.inject("/openapi.json");
  const { paths } = answer.json();
  expect(Object.keys(paths)).toEqual(
    expect.arrayContaining([
      "/v1/signals",
      "/v1/site/signals",
      "/v1/sites/{site}",
      "/v1/demand",
      "/v1/health/{site}/{provider}",
    ]),
  );
  expect(paths["/v1/signals"].get.parameters.map((p) => p.name)).toEqual([
    "site",
    "provider",
    "model",
    "ready",
  ]);
  expect(Object.keys(paths["/metrics"].get.responses[200].content)).toEqual(["text/plain"]);
  expect(answer.body).toContain("Requests in the live batch.");
});

test("OpenAPI lets every answer gain fields and signals", async () => {
  const { app } = await setUp();
  const { paths } = (await app.inject("/openapi.json")).json();
  const answers = JSON.stringify(
    Object.values(paths).flatMap((methods) => Object.values(methods).map(({ responses }) => responses)),
  );
  expect(answers).toContain('"additionalProperties":{"type":"number"');
  expect(answers).not.toContain('"additionalProperties":false');
});

test.each([
  ["fresh", { ageMs: 4999 }, undefined],
  ["expired, though its agent still calls it ready", { ageMs: 5001 }, "Expired"],
  ["not ready", { signals: { grid_provider_ready: 0 } }, "NotReady"],
])("routes, capacity, the gauge and llm-d's feed agree on a provider that is %s", async (_, rest, reason) => {
  const { clock, app, connect, ingest, metrics } = await setUp();
  connect();
  await clock.advanceAsync(3000);
  const signals = {
    grid_provider_ready: 1,
    grid_provider_ready_endpoints: 1,
    grid_provider_waiting_requests: 0,
  };
  const providers = [{ name: "p", baseUrl: "http://p.example", signals, models: [{ name: "m" }], ...rest }];
  const body = { site: "eu", agentId: "a", seq: 1, intervalMs: 1000, providers };
  ingest.receive("eu", Buffer.from(JSON.stringify(body)), { at: clock.now(), stallMs: 0 });

  const available = reason ? 0 : 1;
  expect((await app.inject("/v1/routes?model=m")).json().excluded[0]?.reason).toBe(reason);
  expect((await app.inject("/v1/capacity")).json().models[0].providers.available).toBe(available);
  expect(await metrics()).toContain(`grid_model_ready_providers{model="m"} ${available}`);
  const feed = await app.inject({ url: "/llm-d/metrics", headers: { host: "p.eu" } });
  expect(feed.body).toContain(`\nllm_d_epp_average_queue_size ${available ? 0 : 1000}\n`);
});
