import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { eventually, scrape, serveMetrics, startAgent, startNats, tempDir, vllmText } from "../kit/index.ts";

const unneeded = [
  "@fastify/swagger",
  "@nats-io/jetstream",
  "@peculiar/x509",
  "ajv",
  "light-my-request",
  "pino-pretty",
  "reflect-metadata",
  "undici",
];

/** The packages in a script. The bundler names each module that it took in a comment, and Node has its own undici. */
function packagesIn(url: string): string[] {
  const isOurs = url.startsWith("file:") && !url.includes("/node_modules/");
  const paths = isOurs ? (readFileSync(new URL(url), "utf8").match(/^\/\/ .*/gm) ?? []) : [url];
  return paths.flatMap(
    (path) => /.*(?:node_modules|internal\/deps)\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1] ?? [],
  );
}

test("a plain agent loads no heavy package that it does not need, and sets no flag that V8 lacks", async () => {
  const coverage = tempDir();
  const engine = await serveMetrics(vllmText({ model: "m", running: 3, waiting: 0, kv: 0 }));
  const agent = await startAgent({
    site: "a",
    nats: (await startNats()).url,
    providers: { chat: engine.url },
    env: { NODE_V8_COVERAGE: coverage },
  });
  await eventually(async () => {
    const metrics = await scrape(agent.url);
    expect(metrics.value("grid_provider_running_requests", { grid_provider: "chat" })).toBe(3);
    expect(metrics.value("grid_nats_connected")).toBe(1);
  });
  const { stderr } = await agent.stop();
  expect(stderr).not.toMatch(/unrecognized flag|illegal value for flag/);

  const scripts = readdirSync(coverage).flatMap(
    (file) => JSON.parse(readFileSync(join(coverage, file), "utf8")).result,
  );
  const loaded = scripts.flatMap(({ url }) => packagesIn(url));
  expect(loaded).toEqual(expect.arrayContaining(["fastify", "@nats-io/nats-core"]));
  expect(unneeded.filter((name) => loaded.includes(name))).toEqual([]);
});
