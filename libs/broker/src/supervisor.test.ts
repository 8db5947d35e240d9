import { FakeClock, recordingLogger } from "@gridsig/runtime/testing";
import { expect, test, vi } from "vitest";
import { supervise } from "./supervisor.ts";

function fakeServer() {
  let die = () => {};
  const exited = new Promise((resolve) => {
    die = () => resolve("SIGKILL");
  });
  return { exited, die, stop: vi.fn(async () => die()) };
}

function supervised(relaunch) {
  const clock = new FakeClock();
  const first = fakeServer();
  const attempts = [];
  const timed = async () => {
    attempts.push(clock.now());
    return relaunch();
  };
  return { clock, first, attempts, ...supervise(first, timed, { clock, log: recordingLogger().log }) };
}

test("keeps trying, twice as late each time up to 5 s, until stopped", async () => {
  const { clock, first, attempts, stop } = supervised(() => Promise.reject(new Error("port in use")));
  first.die();
  await clock.advanceAsync(17_000);
  await stop();
  await clock.advanceAsync(60_000);
  expect(attempts).toEqual([100, 300, 700, 1500, 3100, 6300, 11_300, 16_300]);
});

test.each([
  { ranMs: 9999, delayMs: 200 },
  { ranMs: 10_000, delayMs: 100 },
])("a restarted server that ran $ranMs ms is back after $delayMs ms", async ({ ranMs, delayMs }) => {
  let latest = fakeServer();
  const { clock, first, attempts } = supervised(() => {
    latest = fakeServer();
    return latest;
  });
  first.die();
  await clock.advanceAsync(100 + ranMs);
  latest.die();
  await clock.advanceAsync(1000);
  expect(attempts).toEqual([100, 100 + ranMs + delayMs]);
});

test("stops a server that was still starting when the stop came", async () => {
  const second = fakeServer();
  let finishLaunch = () => {};
  const launch = new Promise((resolve) => {
    finishLaunch = () => resolve(second);
  });
  const { clock, first, stop } = supervised(() => launch);
  first.die();
  await clock.advanceAsync(100);
  const stopped = stop();
  await clock.advanceAsync(1);
  finishLaunch();
  await stopped;
  expect(second.stop).toHaveBeenCalled();
});
