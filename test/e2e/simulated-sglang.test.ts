import { FakeClock } from "@gridsig/runtime/testing";
import { chat, startSimulator } from "@gridsig/simulator";
import { expect, test } from "vitest";
import { eventually, getJson, onCleanup, scrape, startAgent, startHub, startNats } from "../kit/index.ts";

test("a simulated SGLang is detected, and each request counts once however many ranks report it", async () => {
  const clock = new FakeClock();
  const simulator = await startSimulator({ engine: "sglang", endpoints: 2, slots: 2, clock });
  onCleanup(() => simulator.stop());
  const { url: nats } = await startNats();
  const [hub, agent] = await Promise.all([
    startHub({ nats }),
    startAgent({ nats, site: "a", interval: "250ms", providers: { chat: simulator.url } }),
  ]);
  const expectLoad = (running, waiting) =>
    eventually(async () =>
      expect((await getJson(`${hub.url}/v1/signals`)).sites[0].providers[0]).toMatchObject({
        engine: "sglang",
        signals: { grid_provider_running_requests: running, grid_provider_waiting_requests: waiting },
      }),
    );
  await expectLoad(0, 0);

  const request = { baseUrl: simulator.baseUrl, model: "sim-8b", prompt: "x".repeat(40), maxTokens: 5 };
  const answers = Array.from({ length: 6 }, () => chat(request));
  await expectLoad(2, 4);
  // A request that arrives during a step joins the batch at the next.
  await clock.advanceAsync(20);
  await expectLoad(4, 2);
  const rows = (await scrape(simulator.metricsUrl)).select("sglang:num_running_reqs");
  expect(rows.map(({ value }) => value)).toEqual([2, 2, 2, 2]);

  await clock.advanceAsync(1000);
  await Promise.all(answers);
  await eventually(async () => {
    const samples = await scrape(agent.url);
    const totals = ["requests", "prompt_tokens", "completion_tokens"].map((name) =>
      samples.value(`grid_model_${name}_total`),
    );
    expect(totals).toEqual([6, 60, 30]);
  });
});
