import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import {
  anyPort,
  eventually,
  listening,
  runGridsig,
  scrape,
  serveHttp,
  spawnGridsig,
  tempDir,
  vllmText,
} from "../kit/index.ts";

const provider = (name) => `  - name: ${name}\n    metrics: 127.0.0.1:1\n`;
const agent = `site: eu-west\nlisten: ${anyPort}\nproviders:\n${provider("chat")}`;

/** Exit 2, nothing on stdout, and one line that is no log line: so no stack either. */
function expectOneMessage({ code, stdout, stderr }, message) {
  const lines = stderr.split("\n").filter((line) => line !== "" && !line.startsWith('{"level":"info"'));
  expect({ code, stdout, lines }).toEqual({ code: 2, stdout: "", lines: [expect.stringContaining(message)] });
}

async function addressInUse() {
  const server = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return `127.0.0.1:${server.address().port}`;
}

test.each([
  [
    "a misspelt key",
    `${agent}intervall: 1s\n`,
    "a.yaml:6: intervall is not a setting; did you mean interval?",
  ],
  ["Site_A", agent.replace("eu-west", "Site_A"), 'a.yaml:1: site is "Site_A"; it must be a DNS-1123 label'],
  [
    "65 providers",
    agent + Array.from({ length: 64 }, (_, index) => provider(`p${index}`)).join(""),
    "a.yaml:3: providers is a list of 65; it must list 1 to 64 providers",
  ],
  [
    "a duplicate name",
    agent + provider("chat"),
    'a.yaml:6: providers[1].name is "chat"; an earlier provider',
  ],
  ["a missing token file", `${agent}    tokenFile: gone\n`, 'a.yaml:6: providers[0].tokenFile is "gone"'],
  ["a file over 1 MiB", agent.padEnd(2 ** 20 + 1, "#"), "a.yaml: the file is over the limit of 1 MiB"],
  ["a duration with no unit", `${agent}interval: 30\n`, "it needs a unit"],
  ["IPv6 with no brackets", agent.replace("127.0.0.1:1", "::1:8000"), 'is "::1:8000"; it must be an http'],
  [
    "IPv6 with no quotes",
    agent.replace("127.0.0.1:1", "[::1]:8000"),
    "a.yaml:5: this is not valid YAML; put an IPv6 address in quotes",
  ],
  ["a missing settings file", undefined, "a.yaml: there is no such file"],
])("%s gets the same one message from agent and check", async (_name, yaml, message) => {
  const cwd = tempDir(yaml === undefined ? {} : { "a.yaml": yaml });
  const started = await runGridsig(["agent", "--config", "a.yaml"], { cwd });
  expectOneMessage(started, message);
  expect(await runGridsig(["check", "a.yaml"], { cwd })).toEqual(started);
});

test.each([
  ["an agent's port", ["agent", "--site", "a", "--provider", "p=127.0.0.1:1", "--listen"]],
  ["a hub's port", ["hub", "--broker-listen", anyPort, "--listen"]],
  ["the broker's port", ["hub", "--listen", anyPort, "--broker-listen"]],
])("%s in use gets one message", async (_name, args) => {
  const address = await addressInUse();
  const exit = await runGridsig([...args, address]);
  expectOneMessage(exit, address);
  expect(exit.stderr).toContain("in use");
});

test.each([
  [["hub", "--listen", "0.0.0.0:0"], {}, "--insecure"],
  [["hub"], { GRIDSIG_LISTEN: "nowhere" }, 'GRIDSIG_LISTEN: listen is "nowhere"'],
  [["check", "a.yaml"], { GRIDSIG_LOG_LEVEL: "loud" }, "debug, info, warn, error"],
  [["hub", "--nat=nats://user:hunter2@h"], {}, "gridsig: unknown option '--nat'"],
  [["hbu"], {}, "Did you mean hub?"],
  [["check"], {}, "missing required argument 'file'"],
])("bad usage gets one message: %j %j", async (args, env, message) => {
  expectOneMessage(await runGridsig(args, { env }), message);
});

test("check exits 0 for good settings, and 1 for a snapshot that a hub would not keep whole", async () => {
  const snapshot = {
    site: "a",
    agentId: "x",
    seq: 1,
    intervalMs: 1000,
    providers: [{ name: "P", signals: {} }],
  };
  const cwd = tempDir({ "a.yaml": agent, "s.json": JSON.stringify(snapshot) });
  expect(await runGridsig(["check", "a.yaml"], { cwd, env: { GRIDSIG_LOG_LEVEL: "" } })).toMatchObject({
    code: 0,
    stderr: "",
  });
  expect(await runGridsig(["check", "s.json"], { cwd })).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("1 as provider"),
  });
});

const utf16 = (text) => Buffer.from(`\uFEFF${text}`, "utf16le");
const crlf = (text) => text.replaceAll("\n", "\r\n");

test.each([
  ["UTF-8", (text) => text],
  ["UTF-8 with a BOM and CRLF", (text) => `\uFEFF${crlf(text)}`],
  ["UTF-16 LE", (text) => utf16(crlf(text))],
  ["UTF-16 BE", (text) => utf16(crlf(text)).swap16()],
])(
  "settings and a token saved as %s reach the engine, however its address is written",
  async (_name, save) => {
    const { port } = await serveHttp(({ url, headers }, response) => {
      if (url !== "/metrics" || headers.authorization !== "Bearer s3cret") response.writeHead(401).end();
      else response.end(vllmText({ model: "m", running: 3, waiting: 1, kv: 0 }));
    });
    const addresses = [
      `127.0.0.1:${port}`,
      `localhost:${port}/`,
      `http://127.0.0.1:${port}/v1`,
      `http://127.0.0.1:${port}/v1/`,
    ];
    const providers = addresses.map(
      (address, index) => `  - name: p${index}
    metrics: ${address}
    maxRunning: "8"
    timeout: 30s
    staleAfter: 1m
    tokenFile: token
`,
    );
    const cwd = tempDir();
    const yaml = `site: a\nlisten: ${anyPort}\ninterval: 500ms\nproviders:\n${providers.join("")}`;
    writeFileSync(join(cwd, "a.yaml"), save(yaml));
    writeFileSync(join(cwd, "token"), save("s3cret\n"));
    const { url } = await listening(spawnGridsig(["agent", "--config", "a.yaml"], { cwd }));
    await eventually(async () => {
      const saturations = (await scrape(url)).select("grid_provider_saturation_ratio");
      expect(saturations.map(({ value }) => value)).toEqual(addresses.map(() => 0.5));
    });
  },
);

test("IPv6 addresses are valid settings", async () => {
  const yaml = agent.replace(anyPort, '"[::1]:0"').replace("127.0.0.1:1", "http://[::1]:8000/v1");
  const cwd = tempDir({ "a.yaml": `${yaml}  - name: bare\n    metrics: "[::1]:8000"\n` });
  expect(await runGridsig(["check", "a.yaml"], { cwd })).toMatchObject({ code: 0, stderr: "" });
});

test("--version prints the version alone", async () => {
  expect(await runGridsig(["--version"])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^\d+\.\d+\.\d+\S*\n$/),
  });
});
