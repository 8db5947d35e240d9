import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { Machine, scrape, startNatsProcess } from "../kit/index.ts";
import {
  allFresh,
  expectNothingStale,
  expectUnbroken,
  intervalMs,
  now,
  outlastWindow,
  startSite,
  watchedHub,
  windowMs,
} from "./scene.ts";

const hourMs = 3_600_000;

async function startScene() {
  const { url: nats } = await startNatsProcess();
  const machine = new Machine();
  const [hub, agent] = await Promise.all([
    watchedHub({ nats, env: machine.env }),
    startSite("eu", { nats, env: machine.env }),
  ]);
  return { machine, hub, agent, since: await allFresh([hub], "eu") };
}

/** How many hours ahead of ours the clock is by which a service stamps its signals. */
async function hoursAhead({ url }) {
  const [{ timestampMs }] = (await scrape(`${url}/v1/site/signals`)).select("grid_provider_ready");
  return Math.round((timestampMs - Date.now()) / hourMs) + 0;
}

test.each([
  ["agent", 1],
  ["agent", -1],
  ["hub", 1],
  ["hub", -1],
])("a step of the %s's wall clock by %i h has no effect", async (side, hours) => {
  const { machine, hub, agent, since } = await startScene();
  const stepped = { hub, agent }[side];

  await machine.stepWallClock(stepped, hours * hourMs);
  await outlastWindow();
  expect(await hoursAhead(stepped), "the step is real").toBe(hours);
  await expectUnbroken(hub, since, "eu");

  await agent.stop("SIGKILL");
  expect(await hub.seen.msUntilSilent("eu", now())).toBeLessThanOrEqual(windowMs);
  expectNothingStale(hub, "eu");
});

test("a site paused with its monotonic clock is fresh within five intervals of resuming", async () => {
  const { machine, hub, agent } = await startScene();

  const resumed = machine.pause(agent, 2 * windowMs);
  await hub.seen.msUntilSilent("eu", now());
  await resumed;

  expect(await hub.seen.msUntilFresh("eu")).toBeLessThanOrEqual(5 * intervalMs);
  const since = now();
  await setTimeout(windowMs);
  await expectUnbroken(hub, since, "eu");
  expectNothingStale(hub, "eu");
});
