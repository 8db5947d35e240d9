import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import {
  connectPublisher,
  eventually,
  freePort,
  getJson,
  getText,
  requireProgram,
  run,
  type Service,
  scrape,
  serveMetrics,
  snapshotOf,
  startAgent,
  startHub,
  startNats,
  TestProcess,
  tempDir,
  vllmText,
} from "../kit/index.ts";

const model = 'org/"quoted" \\ modèle';
const state = { model, running: 6, waiting: 2, kv: 0.25 };
const services: Record<string, Service> = {};

beforeAll(async () => {
  const { url: nats } = await startNats();
  const engine = await serveMetrics(vllmText(state));
  const providers = { chat: `${engine.url},maxRunning=16` };
  [services.hub, services.agent] = await Promise.all([
    startHub({ nats }),
    startAgent({ nats, site: "eu-west", providers }),
  ]);
  const untilHubHas = (name, value) =>
    eventually(async () => expect((await scrape(services.hub.url)).value(name)).toBe(value));
  await untilHubHas("grid_provider_ready", 1);
  engine.set(vllmText({ ...state, finished: 5 }));
  await untilHubHas("grid_model_requests_total", 5);
  const { publish, flush } = await connectPublisher(nats);
  publish("lab", snapshotOf("lab", [{ name: "odd", signals: { custom: 1 } }]));
  await flush();
});

async function startPrometheus(target) {
  const config = {
    global: { scrape_interval: "2s" },
    scrape_configs: [{ job_name: "hub", static_configs: [{ targets: [new URL(target).host] }] }],
  };
  const directory = tempDir({ "prometheus.yml": JSON.stringify(config) });
  // Older releases do not log a port that they picked, so one is picked for them, again if it gets taken.
  const address = await eventually(async () => {
    const address = `127.0.0.1:${await freePort()}`;
    const prometheus = new TestProcess(requireProgram("prometheus"), [
      `--config.file=${join(directory, "prometheus.yml")}`,
      `--storage.tsdb.path=${join(directory, "data")}`,
      `--web.listen-address=${address}`,
    ]);
    await prometheus.waitForOutput(/Server is ready to receive web requests/);
    return address;
  });
  return async (query) => {
    const { data } = await getJson(`http://${address}/api/v1/query?${new URLSearchParams({ query })}`);
    return data.result.map(({ metric, value }) => [metric, Number(value[1])]);
  };
}

test("Prometheus scrapes the hub and answers queries", async () => {
  const query = await startPrometheus(services.hub.url);
  await expect
    .poll(
      () => query("sum by (grid_site) (grid_provider_in_flight_requests / grid_provider_capacity_requests)"),
      { timeout: 60_000 },
    )
    .toEqual([[{ grid_site: "eu-west" }, 0.5]]);
  await expect.poll(() => query("sum by (model) (grid_model_requests_total)")).toEqual([[{ model }, 5]]);
  await expect
    .poll(() => query("sum by (peer, reason) (grid_peer_signals_refused_total) > 0"))
    .toEqual([[{ peer: "lab", reason: "name" }, 1]]);
});

test.each(["hub", "agent"])("promtool finds no fault in the %s's metrics", async (service) => {
  const input = await eventually(async () => {
    const text = await getText(`${services[service].url}/metrics`);
    expect(text).toContain("grid_model_request_duration_seconds_sum{");
    return text;
  });
  const checked = await run(requireProgram("promtool"), ["check", "metrics"], { input });
  expect(checked).toMatchObject({ code: 0, stdout: "", stderr: "" });
});
