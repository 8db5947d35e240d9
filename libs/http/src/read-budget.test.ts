import { setImmediate } from "node:timers/promises";
import { FakeClock } from "@gridsig/runtime/testing";
import { expect, onTestFinished, test } from "vitest";
import { ReadBudget } from "./read-budget.ts";

/** Each job takes half a millisecond at a time, and never ends. */
function setUp() {
  const clock = new FakeClock();
  const budget = new ReadBudget(clock);
  const spentMs = { small: 0, watch: 0, full: 0 };
  let running = true;
  onTestFinished(() => {
    running = false;
  });
  function add(lane, jobs) {
    for (let n = 0; n < jobs; n++) {
      budget.schedule(lane, () => {
        clock.freeze(0.5);
        spentMs[lane] += 0.5;
        return running;
      });
    }
  }
  async function turns(count) {
    for (let turn = 0; turn < count; turn++) await setImmediate();
  }
  return { clock, budget, spentMs, add, turns };
}

test.each([1, 1000])("%d readers take 2 ms of each turn between them", async (readers) => {
  const { clock, add, turns } = setUp();
  add("full", readers);
  add("watch", readers);
  await turns(10);
  expect(clock.now()).toBe(20);
});

test("a crowd of full reads leaves most of the time to a watcher and a small read that come later", async () => {
  const { spentMs, add, turns } = setUp();
  add("full", 1000);
  await turns(100);
  spentMs.full = 0;
  add("watch", 1);
  add("small", 1);
  await turns(90);
  expect(spentMs).toEqual({
    small: expect.closeTo(80, -1),
    watch: expect.closeTo(80, -1),
    full: expect.closeTo(20, -1),
  });
});

test("readers stand back while connections are being accepted, but not for good", async () => {
  const { clock, budget, spentMs, add, turns } = setUp();
  add("full", 1);
  await turns(1);
  const spent = [];
  for (let turn = 0; turn < 3; turn++) {
    clock.freeze(3);
    budget.connectionAccepted();
    await turns(1);
    spent.push(spentMs.full);
  }
  expect(spent).toEqual([2, 2, 4]);
});
