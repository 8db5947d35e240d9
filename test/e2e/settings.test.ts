import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { anyPort, runGridsig, tempDir } from "../kit/index.ts";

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

test("--version prints the version alone", async () => {
  expect(await runGridsig(["--version"])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^\d+\.\d+\.\d+\S*\n$/),
  });
});
