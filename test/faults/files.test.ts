import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  anyPort,
  builtCommand,
  listening,
  outputOf,
  requireProgram,
  run,
  runGridsig,
  serveClockEngine,
  spawnGridsig,
  startNatsProcess,
  tempFile,
} from "../kit/index.ts";
import { startEnrolledHub } from "./enrolled.ts";
import { allFresh, expectUnbroken, intervalMs, outlastWindow, siteDetail, watchedHub } from "./scene.ts";

/** The text of every file under a folder, by path, but for the event log, which a running broker writes at will. */
function contents(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const paths = files
    .map(({ parentPath, name }) => join(parentPath, name))
    .filter((path) => !path.includes("/jetstream/"));
  return Object.fromEntries(paths.map((path) => [path, readFileSync(path, "utf8")]));
}

function expectClearFailure({ code, stderr }, ...words) {
  expect(code).toBe(1);
  for (const word of words) expect(stderr).toContain(word);
  expect(stderr).not.toMatch(/\bat .*:\d+:\d+/);
}

const causes = (service, message) =>
  service.logs.filter(({ msg }) => msg.startsWith(message)).map(({ cause }) => cause);

test("bad reloads leave a hub and an agent running as they were, and a good one is then taken", async () => {
  const [{ url: nats }, engine] = await Promise.all([startNatsProcess(), serveClockEngine()]);
  const agentSettings = (...names) =>
    JSON.stringify({
      site: "eu",
      interval: `${intervalMs}ms`,
      providers: names.map((name) => ({ name, metrics: engine.url })),
    });
  const hubFile = tempFile("hub.yaml", "sites: [{name: eu}]");
  const agentFile = tempFile("agent.yaml", agentSettings("chat"));
  const [hub, agent] = await Promise.all([
    watchedHub({ nats, args: ["--config", hubFile] }),
    listening(spawnGridsig(["agent", "--config", agentFile, "--nats", nats, "--listen", anyPort])),
  ]);
  const since = await allFresh([hub], "eu");

  for (const [service, file, invalid] of [
    [hub, hubFile, "sites: [{name: Not_A_Label}]"],
    [agent, agentFile, agentSettings("Not_A_Label")],
  ]) {
    const damages = [
      () => writeFileSync(file, "sites: ["),
      () => rmSync(file),
      () => writeFileSync(file, invalid),
    ];
    for (const [index, damage] of damages.entries()) {
      damage();
      await expect.poll(() => causes(service, "settings not reloaded")[index]).toContain(file);
    }
    expect(causes(service, "settings not reloaded").at(-1)).toContain("Not_A_Label");
  }
  await outlastWindow();

  writeFileSync(hubFile, "sites: [{name: eu}, {name: us}]");
  writeFileSync(agentFile, agentSettings("chat", "code"));
  await expect.poll(() => siteDetail(hub, "us")).toMatchObject({ state: "expected" });
  await expect.poll(() => siteDetail(hub, "eu")).toMatchObject({ providers: 2 });
  await expectUnbroken(hub, since, "eu");
});

test("an unreadable state file stops no running hub, and neither a command nor a new hub overwrites it", async () => {
  const { hub, state, add, join: joinSite, joinFile } = await startEnrolledHub("eu");
  await joinSite("eu");
  const since = await allFresh([hub], "eu");
  const roster = join(state, "roster.json");
  const good = readFileSync(roster, "utf8");

  const damages = {
    "is damaged": () => writeFileSync(roster, good.slice(0, good.length / 2)),
    "format version 99": () =>
      writeFileSync(roster, JSON.stringify({ ...JSON.parse(good), formatVersion: 99 })),
    "it is a folder": () => {
      rmSync(roster);
      mkdirSync(roster);
    },
  };
  for (const [cause, damage] of Object.entries(damages)) {
    damage();
    const before = contents(state);
    await expect.poll(() => causes(hub, "roster not reloaded").at(-1)).toContain(cause);
    expectClearFailure(await add("us"), roster, cause);
    expect(contents(state)).toEqual(before);
    expect(existsSync(joinFile("us"))).toBe(false);
  }
  await outlastWindow();

  rmSync(roster, { recursive: true });
  writeFileSync(roster, good);
  expect(await add("us")).toMatchObject({ code: 0 });
  await expect.poll(() => siteDetail(hub, "us")).toMatchObject({ state: "expected" });
  await expectUnbroken(hub, since, "eu");

  await hub.stop();
  for (const file of [roster, join(state, "identity.json")]) {
    writeFileSync(file, "");
    const before = contents(state);
    const args = ["hub", "--state", state, "--listen", anyPort, "--broker-listen", anyPort];
    expectClearFailure(await runGridsig(args), file, "is damaged");
    expect(contents(state)).toEqual(before);
  }
});

// A limit of 0 on a file's size fails every write, for root too, and needs no mount.
test("a full disk fails a command cleanly, stops no running hub, and is made good once there is room", async () => {
  const prlimit = requireProgram("prlimit");
  const { hub, state, add, addArgs, join: joinSite, joinFile } = await startEnrolledHub("eu");
  await joinSite("eu");
  const since = await allFresh([hub], "eu");

  const before = contents(state);
  const failed = await run(prlimit, ["--fsize=0", process.execPath, builtCommand, ...addArgs("us")]);
  expectClearFailure(failed, "cannot write");
  expect(contents(state)).toEqual(before);
  expect(existsSync(joinFile("us"))).toBe(false);

  // Now the roster takes the site, and it is the hub that cannot write its broker's files.
  const limitHub = (bytes) => outputOf(prlimit, ["--pid", String(hub.pid), `--fsize=${bytes}:`]);
  const brokerFiles = contents(join(state, "broker"));
  await limitHub(0);
  expect(await add("us")).toMatchObject({ code: 0 });
  await hub.waitForOutput(/cannot write .*nats-server\.conf/);
  await Promise.all([joinSite("us"), outlastWindow()]);
  expect(contents(join(state, "broker"))).toMatchObject(brokerFiles);

  await limitHub("unlimited");
  await allFresh([hub], "us");
  await expectUnbroken(hub, since, "eu");
});
