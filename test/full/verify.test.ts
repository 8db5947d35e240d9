import { startSimulator } from "@gridsig/simulator";
import { expect, test } from "vitest";
import {
  onCleanup,
  runGridsig,
  startAgent,
  startHub,
  startLlama,
  startNats,
  startVictoriaProgram,
  startVmagent,
  tempDir,
} from "../kit/index.ts";

async function verify(hub, ...args) {
  const { code, stdout, stderr } = await runGridsig([
    "verify",
    "lab/chat",
    "--hub",
    hub.url,
    "--json",
    ...args,
  ]);
  return { code, stderr, ...JSON.parse(stdout || "{}") };
}

test("on llama-server the tokens rise by exactly the usage, and the rest is not exposed", async () => {
  const key = "sk-verify";
  const directory = tempDir({ key });
  const [llama, { url: nats }] = await Promise.all([startLlama({ args: ["--api-key", key] }), startNats()]);
  const providers = { chat: `${llama.url},tokenFile=${directory}/key` };
  const [hub] = await Promise.all([
    startHub({ nats }),
    startAgent({ nats, site: "lab", interval: "250ms", providers }),
  ]);

  const report = await verify(
    hub,
    "--url",
    llama.url,
    "--api-key-file",
    `${directory}/key`,
    "--timeout",
    "30s",
  );
  expect(report, JSON.stringify(report)).toMatchObject({
    code: 0,
    engine: "llamacpp",
    models: [{ model: "tiny" }],
  });
  const [{ checks }] = report.models;
  expect(checks.map(({ outcome }) => outcome)).toEqual([
    ...Array(4).fill("passed"),
    ...Array(5).fill("not exposed"),
  ]);
  for (const { before = 0, after, atLeast } of checks.slice(0, 4)) expect(after - before).toBe(atLeast);
});

test("VictoriaMetrics shows the rise once for two hubs, and is named when it stops collecting", async () => {
  const model = String.raw`org/a.b "c"\d`;
  const [simulator, { url: nats }, victoria] = await Promise.all([
    startSimulator({ models: [model], decodeMs: 1 }),
    startNats(),
    // With its cache and its latency offset, here longer than the test may take.
    startVictoriaProgram("victoria-metrics", [
      `-storageDataPath=${tempDir()}`,
      "-search.latencyOffset=4m",
      "-memory.allowedBytes=128MiB",
    ]),
  ]);
  onCleanup(() => simulator.stop());
  const [first, second] = await Promise.all([
    startHub({ nats }),
    startHub({ nats }),
    startAgent({ nats, site: "lab", interval: "250ms", providers: { chat: simulator.url } }),
  ]);
  const targets = [first, second].map(({ url }) => new URL(url).host);
  const job = { job_name: "gridsig-hub", scrape_interval: "1s", static_configs: [{ targets }] };
  const vmagent = await startVmagent(
    JSON.stringify({ scrape_configs: [job] }),
    `${victoria.url}/api/v1/write`,
  );
  const args = ["--url", simulator.url, "--query-url", victoria.url];

  const report = await verify(first, ...args, "--timeout", "45s");
  expect(report, JSON.stringify(report)).toMatchObject({
    code: 0,
    checkedAt: victoria.url,
    models: [{ model }],
  });
  const [{ checks }] = report.models;
  expect(checks.map(({ outcome }) => outcome)).toEqual(Array(9).fill("passed"));
  expect(checks.find(({ figure }) => figure === "requests").after).toBe(2);

  await vmagent.process.stop("SIGKILL");
  expect(await verify(first, ...args, "--timeout", "5s")).toMatchObject({
    code: 1,
    miss: { hop: "collector" },
  });
});
