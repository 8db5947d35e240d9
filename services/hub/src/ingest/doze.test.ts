import { FakeClock } from "@gridsig/runtime/testing";
import { expect, test, vi } from "vitest";
import { Doze } from "./doze.ts";

function setUp() {
  const clock = new FakeClock();
  const answers = [];
  const link = {
    dozing: false,
    doze: (dozing) => Object.assign(link, { dozing }).dozing,
    flush: () => new Promise((resolve) => answers.push(resolve)),
  };
  const broker = { mayBlame: true, stallMs: 0, heardUntil: 0 };
  const batch = { watched: false };
  const doze = new Doze({ link, broker, batch, clock });
  /** A quarter of a second. Says whether the hub dozes after it. */
  function round({ messages = 8, bytes = 1000 } = {}) {
    clock.advance(250);
    for (let heard = 0; heard < messages; heard++) doze.hear(bytes, clock.now());
    doze.review();
    return link.dozing;
  }
  return { clock, answers, link, broker, batch, doze, round };
}

test.each([
  ["has few messages", () => ({ messages: 7 })],
  ["has more bytes than a broker should hold", () => ({ bytes: 512 * 1024 + 1 })],
  ["is watched", ({ batch }) => void Object.assign(batch, { watched: true })],
  ["does not hear well", ({ broker }) => void Object.assign(broker, { mayBlame: false })],
])("a hub stops dozing when it %s", (_, change) => {
  const hub = setUp();
  expect(hub.round()).toBe(true);
  expect(hub.round(change(hub))).toBe(false);
});

test("over a link that cannot doze, no reader waits and no snapshot is aged", () => {
  const { clock, link, doze, round } = setUp();
  link.doze = () => false;
  round();
  expect([doze.hear(1, clock.now()), doze.rouse()]).toEqual([0, undefined]);
});

test("readers share one wait for the broker, and keep the hub awake for a second", async () => {
  const { answers, link, doze, round } = setUp();
  round();
  const catchingUp = doze.rouse();
  expect([link.dozing, doze.rouse() === catchingUp, answers.length]).toEqual([false, true, 1]);
  answers[0](true);
  await catchingUp;
  expect(doze.rouse()).toBeUndefined();
  expect([round(), round(), round(), round()]).toEqual([false, false, false, true]);
});

test("a reader waits 50 ms for a broker that does not answer", async () => {
  const { clock, doze, round } = setUp();
  round();
  const served = vi.fn();
  void doze.rouse().then(served);
  await clock.advanceAsync(49);
  expect(served).not.toHaveBeenCalled();
  await clock.advanceAsync(1);
  expect(served).toHaveBeenCalled();
});

test("what was left unread may be as old as the last ping, until one from after the doze is answered", () => {
  const { clock, broker, doze, round } = setUp();
  expect(doze.hear(1, 200)).toBe(0);
  round();
  broker.heardUntil = 240;
  expect(doze.hear(1, 490)).toBe(250);
  clock.advance(350);
  doze.rouse();
  expect(doze.hear(1, 601)).toBe(361);
  broker.heardUntil = 750;
  expect(doze.hear(1, 800)).toBe(0);
});
