import { expect, test } from "vitest";
import {
  eppText,
  eventually,
  getJson,
  scrape,
  serveMetrics,
  startAgent,
  startHub,
  startNats,
  vllmText,
} from "../kit/index.ts";

const llama = { model: "meta-llama/Llama-3.1-8B", running: 6, waiting: 2, kv: 0.25, finished: 100 };
const chat = { grid_site: "eu-west", grid_provider: "chat" };
const pool = { grid_site: "us-east", grid_provider: "pool" };

/** eu-west has two vLLMs and us-east an EPP. Resolves when the hub has all three as ready. */
async function startFleet() {
  const { url: nats } = await startNats();
  const engines = {
    chat: await serveMetrics(vllmText(llama)),
    code: await serveMetrics(vllmText({ model: "coder", running: 1, waiting: 0, kv: 0.5 })),
    pool: await serveMetrics(eppText({ readyEndpoints: 4, averageRunning: 3, averageQueue: 0.5 })),
  };
  const [hub, eu, us] = await Promise.all([
    startHub({ nats }),
    startAgent({
      nats,
      site: "eu-west",
      providers: {
        chat: `${engines.chat.url},maxRunning=16,baseUrl=https://chat.eu.example/v1`,
        code: engines.code.url,
      },
    }),
    startAgent({ nats, site: "us-east", providers: { pool: `${engines.pool.url},maxRunning=7` } }),
  ]);
  const providers = async (query = "") => {
    const { sites } = await getJson(`${hub.url}/v1/signals?${query}`);
    return Object.fromEntries(
      sites.flatMap((site) => site.providers.map((provider) => [`${site.name}/${provider.name}`, provider])),
    );
  };
  const ready = async () => Object.keys(await providers("ready=true"));
  await expect.poll(ready).toEqual(["eu-west/chat", "eu-west/code", "us-east/pool"]);
  return { engines, hub, eu, us, providers, ready };
}

test("what two sites' engines report is served on every route of the hub", async () => {
  const { hub, providers } = await startFleet();
  const chatSignals = {
    grid_provider_ready: 1,
    grid_provider_ready_endpoints: 1,
    grid_provider_running_requests: 6,
    grid_provider_waiting_requests: 2,
    grid_provider_in_flight_requests: 8,
    grid_provider_capacity_requests: 16,
    grid_provider_saturation_ratio: 0.5,
    grid_provider_kv_cache_occupancy_ratio: 0.25,
    grid_provider_preemptions_total: 0,
  };

  await eventually(async () => {
    const all = await providers();
    expect(all["eu-west/chat"]).toMatchObject({
      engine: "vllm",
      baseUrl: "https://chat.eu.example/v1",
      condition: { status: "True", reason: "Ready" },
      signals: chatSignals,
      models: [{ name: llama.model }],
    });
    // Unknown is absent: no request has been timed, and `code` has no maxRunning.
    expect(all["eu-west/chat"].signals).not.toHaveProperty("grid_provider_ttft_p50_seconds");
    expect(all["eu-west/code"].signals).not.toHaveProperty("grid_provider_saturation_ratio");
    expect(all["us-east/pool"]).toMatchObject({
      engine: "epp",
      signals: {
        grid_provider_in_flight_requests: 14,
        grid_provider_capacity_requests: 28,
        llm_d_epp_average_queue_size: 0.5,
      },
    });
  });
  await expect.poll(async () => Object.keys(await providers("model=coder"))).toEqual(["eu-west/code"]);

  await eventually(async () => {
    const before = Date.now();
    const text = await scrape(`${hub.url}/v1/site/signals?target=eu-west`);
    for (const [name, value] of Object.entries(chatSignals)) expect(text.value(name, chat), name).toBe(value);
    expect(text.select("grid_provider_ready", pool)).toEqual([]);
    const [{ timestampMs }] = text.select("grid_provider_ready", chat);
    expect(timestampMs).toBeGreaterThan(before - 5000);
    expect(timestampMs).toBeLessThanOrEqual(Date.now());
  });

  const healthy = { state: "live", agents: [{ followed: true }], refusals: [] };
  await expect
    .poll(() => getJson(`${hub.url}/v1/sites`))
    .toMatchObject({
      brokerConnected: true,
      sites: [
        { name: "eu-west", providers: 2, ...healthy },
        { name: "us-east", providers: 1, ...healthy },
      ],
    });

  await eventually(async () => {
    const metrics = await scrape(hub.url);
    for (const [name, value] of Object.entries(chatSignals))
      expect(metrics.value(name, chat), name).toBe(value);
    expect(metrics.value("grid_provider_saturation_ratio", pool)).toBe(0.5);
    expect(metrics.select("llm_d_epp_average_queue_size")).toEqual([]);
    expect(metrics.select("grid_site_up").map(({ value }) => value)).toEqual([1, 1]);
    expect(metrics.value("grid_model_ready_providers", { model: llama.model })).toBe(1);
  });
});

test("a change at an engine reaches the hub, and counters count from the agent's first scrape", async () => {
  const { engines, hub } = await startFleet();
  engines.chat.set(vllmText({ ...llama, running: 16, waiting: 8, finished: 130 }));
  await eventually(async () => {
    const metrics = await scrape(hub.url);
    expect(metrics.value("grid_provider_saturation_ratio", chat)).toBe(1.5);
    expect(metrics.value("grid_model_requests_total", { ...chat, model: llama.model })).toBe(30);
  });
});

test("a dead provider turns not ready, loses its load alone, and comes back", async () => {
  const { engines, hub, providers, ready } = await startFleet();
  await engines.chat.stop();
  await expect.poll(ready).toEqual(["eu-west/code", "us-east/pool"]);
  await eventually(async () => {
    const dead = (await providers())["eu-west/chat"];
    expect(dead).toMatchObject({ ready: false, condition: { status: "False", reason: "ScrapeFailed" } });
    expect(dead.signals).toEqual({ grid_provider_ready: 0 });
    const metrics = await scrape(hub.url);
    expect(metrics.value("grid_provider_ready", chat)).toBe(0);
    expect(metrics.value("grid_provider_in_flight_requests", chat)).toBeUndefined();
    expect(metrics.value("grid_provider_in_flight_requests", { grid_provider: "code" })).toBe(1);
  });

  await serveMetrics(vllmText(llama), engines.chat.port);
  await expect.poll(ready).toContain("eu-west/chat");
});

test("a stopped agent's site turns silent and has no signals, and all stop cleanly", async () => {
  const { hub, eu, us, providers } = await startFleet();
  expect(await us.stop()).toMatchObject({ code: 0 });
  await eventually(async () => {
    const { sites } = await getJson(`${hub.url}/v1/sites`);
    expect(sites.map(({ state }) => state)).toEqual(["live", "silent"]);
    const silent = (await providers())["us-east/pool"];
    expect(silent).toMatchObject({ ready: null, condition: { status: "Unknown", reason: "SiteSilent" } });
    expect(silent.signals).toEqual({});
    const metrics = await scrape(hub.url);
    expect(metrics.value("grid_site_up", { grid_site: "us-east" })).toBe(0);
    expect(metrics.all.filter(({ labels }) => labels.grid_provider === "pool")).toEqual([]);
    expect(metrics.value("grid_provider_ready", chat)).toBe(1);
  });
  expect(await Promise.all([eu.stop(), hub.stop()])).toMatchObject([{ code: 0 }, { code: 0 }]);
});
