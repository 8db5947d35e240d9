import { expect, test } from "vitest";
import { serveClockEngine, startNatsProcess } from "../kit/index.ts";
import { allFresh, expectUnbroken, siteDetail, startSite, watchedHub } from "./scene.ts";

async function startScene(intervalMs) {
  const [{ url: nats }, engine] = await Promise.all([startNatsProcess(), serveClockEngine()]);
  const start = () => startSite("eu", { nats, providers: { chat: engine.url }, interval: `${intervalMs}ms` });
  const [hub, agent] = await Promise.all([watchedHub({ nats }, intervalMs), start()]);
  await expect.poll(() => hub.seen.sightings("eu").at(-1)?.requests).toBeGreaterThan(3000);
  return { hub, agent, start, since: await allFresh([hub], "eu") };
}

/** The engine finishes one request a millisecond, so its counter may neither fall nor outrun its clock. */
async function expectSeamless(hub, since, intervalMs) {
  await hub.waitForLog("following another agent");
  await expectUnbroken(hub, since, "eu");
  const served = hub.seen.sightings("eu", since).filter(({ readAt }) => readAt !== undefined);
  for (const [index, after] of served.slice(1).entries()) {
    const before = served[index];
    expect(after.requests).toBeGreaterThanOrEqual(before.requests);
    // Two agents' readings overlap by up to an interval.
    expect(after.requests - before.requests).toBeLessThanOrEqual(after.readAt - before.readAt + intervalMs);
  }
  const last = served.at(-1).requests;
  await expect.poll(() => hub.seen.sightings("eu").at(-1).requests).toBeGreaterThan(last);
}

// A restart has to fit in the window, and on a loaded machine Node can take 5 s to start.
test.each(["SIGTERM", "SIGKILL"])("an agent restarted after %s leaves no gap and no step", async (signal) => {
  const { hub, agent, start, since } = await startScene(3000);
  await agent.stop(signal);
  await start();
  await expectSeamless(hub, since, 3000);
});

test.each(["SIGTERM", "SIGKILL"])("a standby takes over after %s with no gap and no step", async (signal) => {
  const { hub, agent, start, since } = await startScene(1000);
  await start();
  await expect
    .poll(async () => (await siteDetail(hub, "eu")).agents)
    .toMatchObject([{ followed: true }, { followed: false }]);
  await agent.stop(signal);
  await expectSeamless(hub, since, 1000);
});
