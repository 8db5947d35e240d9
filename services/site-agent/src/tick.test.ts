import { sleep } from "@gridsig/runtime";
import { FakeClock } from "@gridsig/runtime/testing";
import { expect, it } from "vitest";
import { startTicking } from "./tick.ts";

/** Each round of scrapes takes the next of `durations`, and 10 ms once they run out. */
function ticking(intervalMs: number, ...durations: number[]) {
  const clock = new FakeClock();
  const scrapes: number[] = [];
  const reports: number[] = [];
  const stop = startTicking({
    clock,
    intervalMs,
    scrape() {
      scrapes.push(clock.now());
      return sleep(clock, durations.shift() ?? 10);
    },
    report: () => reports.push(clock.now()),
  });
  return { clock, scrapes, reports, stop };
}

it("reports once a tick: when all have answered, or at half the interval", async () => {
  const { clock, scrapes, reports } = ticking(1000, 10, 499, 700, 5000);
  await clock.advanceAsync(4900);
  expect(scrapes).toEqual([0, 1000, 2000, 3000, 4000]);
  expect(reports).toEqual([10, 1499, 2500, 3500, 4010]);
});

it.each([
  [1000, 800, 800],
  [100, 800, 800],
  [1000, 5000, 1000],
  [10_000, 9000, 5000],
])("at an interval of %i ms, reports first scrapes that take %i ms at %i", async (intervalMs, takes, at) => {
  const { clock, reports } = ticking(intervalMs, takes);
  await clock.advanceAsync(at + 1);
  expect(reports[0]).toBe(at);
});

it("keeps its phase after a late timer, and makes up no ticks after a stall", async () => {
  const { clock, scrapes } = ticking(1000);
  await clock.advanceAsync(900);
  clock.freeze(130);
  await clock.advanceAsync(1070);
  clock.freeze(20_200);
  await clock.advanceAsync(1800);
  expect(scrapes).toEqual([0, 1030, 2000, 22_300, 23_000, 24_000]);
});

it("does nothing once stopped, even in the middle of a tick", async () => {
  const { clock, scrapes, reports, stop } = ticking(1000);
  stop();
  await clock.advanceAsync(5000);
  expect({ scrapes, reports }).toEqual({ scrapes: [0], reports: [] });
});
