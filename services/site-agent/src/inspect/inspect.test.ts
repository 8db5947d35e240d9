import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { UsageError } from "@gridsig/runtime";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { engine, pool } from "../derive/testing/timeline.ts";
import { formatInspection, inspect } from "./index.ts";

const folder = mkdtempSync(join(tmpdir(), "inspect-"));
afterAll(() => rmSync(folder, { recursive: true }));

function saved(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

async function serve(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return `127.0.0.1:${server.address().port}`;
}

test("files are scrapes an interval apart", async () => {
  const [down, up] = [saved("down", pool(0)), saved("up", `${pool(2)}\nnot a sample`)];
  const { inspection } = await inspect([down, down, up, up], { interval: "5s" });
  expect(inspection).toMatchObject({
    engine: "epp",
    ready: true,
    condition: { status: "True", reason: "Ready" },
    gpus: [],
    skippedLines: 1,
    signals: { grid_provider_last_model_load_seconds: 15 },
    sources: { grid_provider_ready_endpoints: ["llm_d_epp_ready_endpoints"] },
  });
  expect(inspection.missing).toContainEqual({
    signal: "grid_provider_capacity_requests",
    why: "set maxRunning",
  });
});

test("a file that is not exposition text is a failed scrape", async () => {
  const page = saved("page", "<html></html>");
  expect((await inspect([page], {})).inspection).toMatchObject({ engine: null, ready: null });
  const { condition } = (await inspect(Array(6).fill(page), {})).inspection;
  expect(condition).toMatchObject({ reason: "ScrapeFailed", message: expect.stringMatching(/^parse: /) });
});

test("a URL is scraped twice, with its token", async () => {
  const seen = [];
  const address = await serve((request, response) => {
    seen.push([request.url, request.headers.authorization]);
    response.end(engine(1, `vllm:prompt_tokens_total{model_name="m"} ${seen.length * 7}`));
  });
  const { inspection, unread } = await inspect([address], {
    interval: "100ms",
    timeout: "30s",
    tokenFile: saved("token", "t0ken\n"),
  });
  expect(seen).toEqual(Array(2).fill(["/metrics", "Bearer t0ken"]));
  expect([inspection.models, unread]).toEqual([
    [{ name: "m", signals: { grid_model_prompt_tokens_total: 7 } }],
    [],
  ]);
});

test("a URL that never answers is named, without its query", async () => {
  const address = await serve((_, response) => response.writeHead(401).end());
  const { unread } = await inspect([`${address}/metrics?key=secret`], { interval: "100ms", timeout: "30s" });
  expect(unread).toEqual([expect.stringMatching(/\/metrics: .*401/)]);
});

test.each([
  [["absent.prom"], {}, /cannot read "absent.prom": there is no such file/],
  [["absent.prom", "127.0.0.1:1"], {}, /either files or URLs/],
  [["absent.prom"], { interval: "5" }, /--interval is "5"/],
  [["absent.prom"], { maxRunning: "0" }, /--max-running is "0"/],
  [["absent.prom"], { engine: "vlm" }, /--engine is "vlm"/],
])("%j with %j is bad usage", async (sources, flags, message) => {
  const error = await inspect(sources, flags).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  expect(error.message).toMatch(message);
});

test("the plain form names each signal's series, and keeps an engine's text inert", async () => {
  const file = saved(
    "plain",
    'vllm:num_requests_running{model_name="m"} 3\nvllm:prompt_tokens_total{model_name="m\u202e"} 1',
  );
  const served = saved("odd", 'vllm:prompt_tokens_total{model_name="m\u202e"} 1');
  const text = formatInspection((await inspect([file], {})).inspection);
  expect(text).toMatch(/grid_provider_running_requests +3 +vllm:num_requests_running\n/);
  expect(text).toMatch(/grid_provider_waiting_requests +the scrape has no vllm:num_requests_waiting\n/);
  expect(formatInspection((await inspect([served], {})).inspection)).toContain("Model m\\u202e\n");
});
