import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { startNatsProcess } from "../kit/index.ts";
import {
  allFresh,
  expectNothingStale,
  expectUnbroken,
  followedSeq,
  now,
  outlastWindow,
  startNaiveSite,
  startSite,
  watchedHub,
} from "./scene.ts";

test.each(["SIGKILL", "SIGTERM"])(
  "a hub ended by %s leaves the other alone, and its successor is complete when it turns ready",
  async (signal) => {
    const { url: nats } = await startNatsProcess();
    const [first, other] = await Promise.all([
      watchedHub({ nats }),
      watchedHub({ nats }),
      startSite("eu", { nats }),
      // Its next tick is too far off to help: only the new hub's resync can bring it in time.
      startSite("slow", { nats, interval: "60s" }),
    ]);
    const since = await allFresh([first, other], "eu");

    await first.stop(signal);
    const [successor] = await Promise.all([watchedHub({ nats }), outlastWindow()]);

    await expectUnbroken(successor, 0, "eu");
    expect(successor.seen.gaps("slow", 0)).toEqual([]);
    await expectUnbroken(other, since, "eu");
  },
);

test("a hub frozen for 20 s takes no backlog for fresh, and the other hub stays fresh", async () => {
  const { url: nats } = await startNatsProcess();
  const [frozen, other, dying, stopNaive] = await Promise.all([
    watchedHub({ nats }),
    watchedHub({ nats }),
    startSite("dying", { nats }),
    startNaiveSite("naive", nats),
    startSite("healthy", { nats }),
  ]);
  const since = await allFresh([frozen, other], "dying", "naive", "healthy");
  const seqBefore = await followedSeq(frozen, "dying");

  frozen.signal("SIGSTOP");
  const thaw = setTimeout(20_000);
  // The frozen hub has never heard this one on time, so it has no quickest trip to compare with.
  const newcomer = await startSite("newcomer", { nats });
  await allFresh([other], "newcomer");
  await setTimeout(3000);
  stopNaive();
  await Promise.all([dying.stop("SIGKILL"), newcomer.stop("SIGKILL")]);
  await thaw;
  frozen.signal("SIGCONT");
  const thawedAt = now();

  expect(await frozen.seen.msUntilFresh("healthy", thawedAt)).toBeLessThanOrEqual(3000);
  await outlastWindow();
  expect(await followedSeq(frozen, "dying"), "the backlog did arrive").toBeGreaterThan(seqBefore + 3);
  for (const site of ["dying", "naive", "newcomer"]) {
    const states = frozen.seen.sightings(site, thawedAt).map(({ state }) => state);
    expect(states, site).not.toContain("live");
    expect(states.at(-1), site).toBe("silent");
    expectNothingStale(frozen, site);
    expectNothingStale(other, site);
  }
  expectNothingStale(frozen, "healthy");
  await expectUnbroken(other, since, "healthy");
});
