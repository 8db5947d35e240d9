import { expect, test } from "vitest";
import {
  anyPort,
  connectPublisher,
  eventually,
  getJson,
  onCleanup,
  runGridsig,
  serveHttp,
  snapshotOf,
  spawnGridsig,
  startAgent,
  startHub,
  startNats,
  tempFile,
} from "../kit/index.ts";

const models = ["small", 'org/big "v1.5"'];
const key = "sk-verify";

async function simulate(...args) {
  const flags = ["--listen", anyPort, "--decode-ms", "1", ...models.flatMap((model) => ["--model", model])];
  const [url] = await spawnGridsig(["simulate", ...flags, ...args]).waitForOutput(
    /http:\/\/127\.0\.0\.1:\d+/,
  );
  return url;
}

async function startSite(providers) {
  const { url: nats } = await startNats();
  const [hub, agent] = await Promise.all([
    startHub({ nats }),
    startAgent({ nats, site: "lab", interval: "250ms", providers }),
  ]);
  await eventually(async () => expect((await getJson(`${hub.url}/v1/signals`)).sites).toHaveLength(1));
  const verify = (args, env = {}) => runGridsig(["verify", "--hub", hub.url, ...args], { env });
  return { agent, verify };
}

test("nine figures rise for each of two models, and a stopped agent is the link's miss", async () => {
  const keyFile = tempFile("key", key);
  const url = await simulate("--api-key-file", keyFile);
  const { agent, verify } = await startSite({ chat: url });
  const args = ["--url", url, "--api-key-file", keyFile];

  const [passed, keyless] = await Promise.all([verify([...args, "--json"]), verify(["--url", url])]);
  expect(passed.code, passed.stderr).toBe(0);
  const report = JSON.parse(passed.stdout);
  expect(report.models.map(({ model }) => model)).toEqual(models);
  for (const { checks } of report.models) {
    expect(checks.map(({ outcome }) => outcome)).toEqual(Array(9).fill("passed"));
    expect(checks.find(({ figure }) => figure === "requests").after).toBe(2);
    expect(checks[0].after).toBe(checks[0].atLeast);
  }
  expect(keyless).toMatchObject({ code: 1, stderr: expect.stringMatching(/engine: .*401/) });

  await agent.stop();
  const failed = await verify(["lab/chat", ...args, "--timeout", "2s", "--json"]);
  expect(failed.code).toBe(1);
  expect(JSON.parse(failed.stdout)).toMatchObject({ passed: false, miss: { hop: "link" } });
});

test("an EPP passes; the wrong engine, no counters, a redirect and a key for an announced address do not", async () => {
  const [epp, other] = await Promise.all([simulate("--engine", "epp"), simulate()]);
  const heard = [];
  const bystander = await serveHttp((request, response) => {
    heard.push(request.url);
    response.end();
  });
  const redirect = await serveHttp((_, response) =>
    response.writeHead(307, { location: bystander.url }).end(),
  );
  const { verify } = await startSite({
    pool: `${epp},baseUrl=${epp}/v1`,
    idle: `${epp},baseUrl=${new URL(bystander.url).origin}/v1`,
    bare: `${other},engine=openai`,
  });
  const env = { GRIDSIG_API_KEY: key };
  const ends = (code, pattern) => ({ code, stderr: expect.stringMatching(pattern) });
  const config = tempFile(
    "agent.yaml",
    JSON.stringify({
      site: "lab",
      providers: [{ name: "bare", metrics: other, baseUrl: `${other}/v1`, models: ["small"] }],
    }),
  );

  expect(
    await Promise.all([
      verify(["lab/pool", "--model", "small"]),
      verify(["--config", config], env),
      verify(["lab/idle"], env),
      verify(["lab/pool", "--url", redirect.url, "--model", "small"], env),
      verify([]),
    ]),
  ).toMatchObject([
    { code: 0, stdout: expect.stringContaining("Passed: 9 figures rose.") },
    { ...ends(1, /nothing could be checked/), stdout: expect.stringContaining("not exposed") },
    ends(2, /only to an address that you give/),
    ends(1, /engine: .*redirects are not followed/),
    ends(2, /several providers/),
  ]);
  expect(heard).toEqual([]);
  expect(await verify(["lab/pool", "--url", other, "--timeout", "5s"])).toMatchObject(ends(1, /scrape: /));
});

test("a counter that the hub refuses is admission's miss", async () => {
  const [url, { url: nats }] = await Promise.all([simulate(), startNats()]);
  const [hub, publisher] = await Promise.all([startHub({ nats }), connectPublisher(nats)]);
  const provider = {
    name: "chat",
    engine: "vllm",
    signals: { grid_provider_ready: 1 },
    models: [{ name: "small", signals: { grid_model_prompt_tokens_total: -1 } }],
  };
  let seq = 0;
  const timer = setInterval(
    () => publisher.publish("lab", snapshotOf("lab", [provider], { seq: ++seq })),
    250,
  );
  onCleanup(() => clearInterval(timer));
  const args = ["lab/chat", "--hub", hub.url, "--url", url, "--timeout", "3s"];
  const { code, stderr } = await runGridsig(["verify", ...args]);
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining("gridsig: admission: ") });
});
