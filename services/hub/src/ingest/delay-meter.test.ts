import { expect, test } from "vitest";
import { DelayMeter } from "./delay-meter.ts";

test("a wait that is the hub's own stays in the age, however long it is the same", () => {
  const meter = new DelayMeter();
  expect(meter.measure({ at: 5000, stallMs: 0 }, 0, 1000)).toBe(0);
  const delays = Array.from({ length: 600 }, (_, second) => {
    const uptimeMs = 1000 * (second + 1);
    return meter.measure({ at: 5000 + uptimeMs + 200, stallMs: 250 }, uptimeMs, 1000);
  });
  expect(new Set(delays)).toEqual(new Set([200]));
});

/** The delay of a snapshot that reaches the broker at `reachedAt`, on a hub that reads every 250 ms. */
function dozingMeter(intervalMs) {
  const meter = new DelayMeter();
  return (uptimeMs, reachedAt) =>
    meter.measure({ at: 250 * Math.ceil(reachedAt / 250), stallMs: 250 }, uptimeMs, intervalMs);
}

const intervals = [100, 200, 300, 400, 500, 700, 1000];

test.each(intervals)("a dozing hub forgives the pause of a machine that sends every %i ms", (intervalMs) => {
  const measure = dozingMeter(intervalMs);
  measure(0, 0);
  const delays = [];
  for (let uptimeMs = intervalMs; uptimeMs <= 5000; uptimeMs += intervalMs)
    delays.push(measure(uptimeMs, uptimeMs + 60_000));
  expect(delays[0]).toBeGreaterThanOrEqual(60_000);
  expect(delays.at(-1)).toBeLessThanOrEqual(500);
});

test.each(intervals)("a dozing hub takes no backlog of snapshots %i ms apart for fresh", (intervalMs) => {
  for (const speed of [2, 3, 10, 1000]) {
    const measure = dozingMeter(intervalMs);
    measure(0, 0);
    for (let uptimeMs = intervalMs; uptimeMs <= 20_000; uptimeMs += intervalMs) {
      const reachedAt = 20_000 + uptimeMs / speed;
      expect(measure(uptimeMs, reachedAt)).toBeGreaterThanOrEqual(reachedAt - uptimeMs);
    }
  }
});
