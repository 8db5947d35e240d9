import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { startFaultProxy, startNatsProcess } from "../kit/index.ts";
import {
  allFresh,
  expectNothingStale,
  expectUnbroken,
  followedSeq,
  now,
  outlastWindow,
  siteDetail,
  startNaiveSite,
  startSite,
  watchedHub,
  windowMs,
} from "./scene.ts";

async function startLink() {
  const broker = await startNatsProcess();
  const link = await startFaultProxy(broker.port);
  return { link, direct: broker.url, faulty: `nats://127.0.0.1:${link.port}` };
}

test("a black-holed link is silent within the window, and fresh within 10 s of healing", async () => {
  const { link, direct, faulty } = await startLink();
  const [hub, farHub, far] = await Promise.all([
    watchedHub({ nats: direct }),
    watchedHub({ nats: faulty }),
    startSite("far", { nats: faulty }),
    startSite("near", { nats: direct }),
  ]);
  const since = await allFresh([hub, farHub], "far", "near");
  // A site's link and a hub's link, cut at once.
  const cutOff = [
    [hub, "far"],
    [farHub, "near"],
  ];

  // The first heals before either end has noticed, the second while they redial into it.
  for (const long of [false, true]) {
    const failedDials = () => far.logs.filter(({ msg }) => msg.startsWith("cannot reach")).length;
    const failedBefore = failedDials();
    link.blackHole();
    const cutAt = now();
    for (const [{ seen }, site] of cutOff) {
      expect(await seen.msUntilSilent(site, cutAt)).toBeLessThanOrEqual(windowMs);
    }
    if (long) await expect.poll(failedDials).toBeGreaterThan(failedBefore);
    link.heal();
    const healedAt = now();
    for (const [{ seen }, site] of cutOff) {
      expect(await seen.msUntilFresh(site, healedAt)).toBeLessThanOrEqual(10_000);
    }
  }

  expectNothingStale(hub, "far");
  expectNothingStale(farHub, "far", "near");
  await expectUnbroken(hub, since, "near");
});

test("300 ms of delay each way, on a site's link and a hub's, changes nothing", async () => {
  const { link, faulty: nats } = await startLink();
  const [hub, agent] = await Promise.all([watchedHub({ nats }), startSite("eu", { nats })]);
  const since = await allFresh([hub], "eu");

  link.delay(300);
  await outlastWindow();
  expect(await hub.seen.msUntilFresh("eu"), "the delay is real").toBeGreaterThan(300);
  link.heal();
  await setTimeout(1000);

  await expectUnbroken(hub, since, "eu");
  expect((await siteDetail(hub, "eu")).refusals).toEqual([]);
  expect(hub.stderr + agent.stderr).not.toContain("lost the broker");
});

test("what a stalled link delivers after its site has died is not fresh", async () => {
  const { link, direct, faulty } = await startLink();
  const [hub, agent, stopNaive] = await Promise.all([
    watchedHub({ nats: direct }),
    startSite("eu", { nats: faulty }),
    startNaiveSite("naive", faulty),
  ]);
  await allFresh([hub], "eu", "naive");

  link.stall();
  await setTimeout(2000);
  stopNaive();
  await agent.stop("SIGKILL");
  await outlastWindow();
  const seqBefore = await followedSeq(hub, "eu");
  link.heal();
  const healedAt = now();
  await setTimeout(1500);

  // None, if the link stalled with the broker's answer to the last snapshot still in it.
  expect((await followedSeq(hub, "eu")) - seqBefore).toBeLessThanOrEqual(1);
  expect(new Set(hub.seen.sightings("eu", healedAt).map(({ state }) => state))).toEqual(new Set(["silent"]));
  expectNothingStale(hub, "eu");
  // The control: without `uptimeMs` no hub can tell, and the same check must catch that.
  await expect.poll(() => hub.seen.staleServed("naive")).not.toEqual([]);
  expect(hub.seen.gaps("eu", 0)).not.toEqual([]);
});
