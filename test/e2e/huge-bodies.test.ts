import { gzipSync } from "node:zlib";
import { limits } from "@gridsig/contract";
import { expect, test } from "vitest";
import {
  eventually,
  hugeText,
  scrape,
  serveHttp,
  serveMetrics,
  startAgent,
  startNats,
  vllmText,
} from "../kit/index.ts";

const running = (count) => vllmText({ model: "m", running: count, waiting: 0, kv: 0 });
const encoders = { identity: (body) => body, gzip: (body) => gzipSync(body, { level: 1 }) };

/** An agent that dies past 64 MiB of heap, with a huge provider and an ordinary one. */
async function startSite(answer) {
  const huge = await serveHttp(answer);
  const neighbour = await serveMetrics(running(1));
  const agent = await startAgent({
    site: "a",
    nats: (await startNats()).url,
    interval: "250ms",
    providers: { huge: `${huge.url},timeout=1m`, neighbour: neighbour.url },
    env: { NODE_OPTIONS: "--max-old-space-size=64" },
  });
  const read = async (name, grid_provider, labels = {}) =>
    (await scrape(agent.url)).value(name, { grid_provider, ...labels });
  async function expectNeighbourToFollow(count) {
    neighbour.set(running(count));
    await eventually(async () => {
      expect(await read("grid_provider_running_requests", "neighbour")).toBe(count);
      expect(await read("grid_provider_ready", "neighbour")).toBe(1);
    });
  }
  const hugeScrapes = async (result) => (await read("grid_provider_scrape_total", "huge", { result })) ?? 0;
  return { read, hugeScrapes, expectNeighbourToFollow };
}

test.each([
  ["other_total", "identity"],
  ["other_total", "gzip"],
  ["vllm:prompt_tokens_total", "identity"],
  ["vllm:prompt_tokens_total", "gzip"],
])("15 MiB of %s (%s) is read in a small heap, while the neighbour is scraped", async (name, encoding) => {
  const body = encoders[encoding](hugeText(name));
  const half = body.length >> 1;
  let halfway = false;
  let release = () => {};
  const released = new Promise((resolve) => (release = resolve));
  const { read, hugeScrapes, expectNeighbourToFollow } = await startSite(({ url }, response) => {
    if (url !== "/metrics") return response.writeHead(404).end();
    response.writeHead(200, { "content-encoding": encoding });
    response.write(body.subarray(0, half), () => (halfway = true));
    void released.then(() => response.end(body.subarray(half)));
  });

  await expect.poll(() => halfway).toBe(true);
  await expectNeighbourToFollow(2);
  expect(await hugeScrapes("success")).toBe(0);

  release();
  await expect.poll(() => hugeScrapes("success")).toBeGreaterThanOrEqual(2);
  await expect.poll(() => read("grid_provider_running_requests", "huge")).toBe(7);
  await expectNeighbourToFollow(3);
});

test("a gzip body that inflates past the cap is cut off as body_cap, without waiting for its end", async () => {
  const body = gzipSync(running(7) + "# padding\n".repeat(limits.scrapeBodyBytes / 8));
  const { read, hugeScrapes, expectNeighbourToFollow } = await startSite((_, response) => {
    response.writeHead(200, { "content-encoding": "gzip" }).write(body);
  });
  await expect.poll(() => hugeScrapes("body_cap")).toBeGreaterThanOrEqual(2);
  expect(await read("grid_provider_running_requests", "huge")).toBeUndefined();
  await expectNeighbourToFollow(2);
});
