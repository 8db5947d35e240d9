import { refusalReasons, subjects } from "@gridsig/contract";
import { expect, test } from "vitest";
import {
  connectPublisher,
  eventually,
  getJson,
  scrape,
  serveMetrics,
  startAgent,
  startHub,
  startNats,
  tempFile,
  vllmText,
} from "../kit/index.ts";

async function startSite(nats) {
  const engine = await serveMetrics(vllmText({ model: "llama", running: 1, waiting: 0, kv: 0.5 }));
  const providers = { chat: `${engine.url},baseUrl=https://elsewhere.example/v1` };
  const agent = await startAgent({ nats, site: "eu", interval: "250ms", providers });
  const shows = (view) =>
    eventually(async () => expect(await getJson(`${agent.url}/v1/receipts`)).toMatchObject(view));
  return Object.assign(agent, { shows });
}

test("an agent logs, exports and shows what a hub kept and refused, and a standby knows that it is one", async () => {
  const { url: nats } = await startNats();
  const roster = tempFile("hub.yaml", "sites: [{ name: eu, allow: { origins: [https://chat.eu.example] } }]");
  const [, agent] = await Promise.all([startHub({ nats, args: ["--config", roster] }), startSite(nats)]);
  const refused = [{ reason: "not_allowed", fix: refusalReasons.not_allowed.fix }];
  await agent.shows({ site: "eu", warnings: [], hubs: [{ followed: true, refused }] });
  await eventually(() =>
    expect(agent.logs.find(({ refused }) => refused?.length)).toMatchObject({ refused }),
  );
  const samples = await scrape(`${agent.url}/metrics`);
  expect(samples.value("grid_agent_refused_signals", { reason: "not_allowed" })).toBeGreaterThan(0);
  expect(samples.value("grid_agent_followed")).toBe(1);
  expect(samples.value("grid_agent_last_receipt_timestamp_seconds")).toBeCloseTo(Date.now() / 1000, -3);

  const standby = await startSite(nats);
  await standby.shows({ hubs: [{ followed: false }] });
  (await connectPublisher(nats)).publish("eu", "{");
  await agent.shows({ unattributed: [{ refused: [{ reason: "malformed", count: 1 }] }] });
});

test("an agent says so when the broker denies its snapshots", async () => {
  const user = { user: "eu", password: "eu", permissions: { publish: [subjects.signals("us")] } };
  const { url } = await startNats({ config: { authorization: { users: [user] }, no_auth_user: "eu" } });
  const agent = await startSite(url);
  await agent.shows({ hubs: [], warnings: [{ reason: "publish_denied" }] });
});
