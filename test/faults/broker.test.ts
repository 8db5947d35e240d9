import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import {
  freePort,
  Machine,
  outputOf,
  serveClockEngine,
  startNatsCluster,
  startNatsProcess,
} from "../kit/index.ts";
import {
  allFresh,
  expectNothingStale,
  expectUnbroken,
  followedSeq,
  now,
  outlastWindow,
  startSite,
  watchedHub,
  windowMs,
} from "./scene.ts";

const connections = (service) => service.logs.filter(({ msg }) => msg === "connected to the broker");

test.each(["agent", "hub"])("killing the %s's node of three loses no provider", async (side) => {
  const nodes = await startNatsCluster();
  const nats = nodes.map(({ url }) => url).join(",");
  const [hub, agent] = await Promise.all([watchedHub({ nats }), startSite("eu", { nats })]);
  const since = await allFresh([hub], "eu");

  const client = { agent, hub }[side];
  const { server } = connections(client).at(-1);
  nodes.find(({ url }) => url === server).signal("SIGKILL");
  await outlastWindow();

  expect(connections(client).at(-1).server).not.toBe(server);
  await expectUnbroken(hub, since, "eu");
});

test("the hub's own broker, killed, is back and all is fresh within 3 s", async () => {
  const address = `127.0.0.1:${await freePort()}`;
  const hub = await watchedHub({ args: ["--broker-listen", address] });
  await startSite("eu", { nats: address });
  await allFresh([hub], "eu");

  const broker = Number(await outputOf("pgrep", ["-P", String(hub.pid), "nats-server"]));
  expect(broker).toBeGreaterThan(1);
  process.kill(broker, "SIGKILL");
  await hub.waitForLog("lost the broker");

  expect(await hub.seen.msUntilFresh("eu")).toBeLessThanOrEqual(3000);
  expectNothingStale(hub, "eu");
});

test("the only broker, killed, takes the readings with it, and they are fresh within 3 s of its return", async () => {
  const broker = await startNatsProcess();
  const [hub] = await Promise.all([watchedHub({ nats: broker.url }), startSite("eu", { nats: broker.url })]);
  await allFresh([hub], "eu");

  broker.signal("SIGKILL");
  await broker.exited;
  expect(await hub.seen.msUntilSilent("eu", now())).toBeLessThanOrEqual(windowMs);
  await startNatsProcess({ port: broker.port });

  expect(await hub.seen.msUntilFresh("eu")).toBeLessThanOrEqual(3000);
  expectNothingStale(hub, "eu");
  expect(hub.stderr).not.toContain("site is silent");
});

// 30 s at 100 ms has the 300 ticks of five minutes at the default interval.
test("a broker away for 300 ticks leaves no backlog, and the agent's memory flat", async () => {
  const broker = await startNatsProcess();
  const machine = new Machine();
  // Long model names make a snapshot over 20 kB, so that keeping each would take 5 MB between the weighings.
  const { url } = await serveClockEngine(Array.from({ length: 15 }, (_, n) => `m${n}`.padEnd(250, "x")));
  const providers = { a: url, b: url, c: url, d: url };
  const [hub, agent] = await Promise.all([
    watchedHub({ nats: broker.url }, 100),
    startSite("eu", { nats: broker.url, providers, interval: "100ms", env: machine.env }),
  ]);
  await allFresh([hub], "eu");

  await broker.stop();
  await setTimeout(5000);
  const seqBefore = await followedSeq(hub, "eu");
  const bytesBefore = await machine.liveBytes(agent);
  await setTimeout(25_000);
  expect((await machine.liveBytes(agent)) - bytesBefore).toBeLessThan(2_000_000);

  const returningAt = now();
  await startNatsProcess({ port: broker.port });
  expect(await hub.seen.msUntilFresh("eu")).toBeLessThanOrEqual(3000);
  const sent = (await followedSeq(hub, "eu")) - seqBefore;
  // Beside the ticks: one lost with the broker, one on connecting and one for the hub's resync.
  expect(sent).toBeLessThanOrEqual(Math.ceil((now() - returningAt) / 100) + 3);
  expectNothingStale(hub, "eu");
});
