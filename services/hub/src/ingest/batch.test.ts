import { FakeClock, recordingLogger } from "@gridsig/runtime/testing";
import { expect, test } from "vitest";
import { Batch } from "./batch.ts";

function setUp() {
  const clock = new FakeClock();
  const { log, lines } = recordingLogger();
  const batch = new Batch(clock, log);
  const admitted = [];
  const add = (name, bytes = 1) => batch.add(bytes, () => admitted.push(name));
  return { clock, batch, admitted, add, lines };
}

test("messages are admitted in order, 100 ms after the first", () => {
  const { clock, admitted, add } = setUp();
  add("a");
  clock.advance(99);
  add("b");
  expect(admitted).toEqual([]);
  clock.advance(1);
  expect(admitted).toEqual(["a", "b"]);
});

test.each([
  [16, 1],
  [2, 256 * 1024],
])("%i messages of %i bytes fill a batch, and the next starts empty", (count, bytes) => {
  const { admitted, add } = setUp();
  for (let sent = 1; sent <= 2 * count; sent++) {
    add(sent, bytes);
    expect(admitted).toHaveLength(sent - (sent % count));
  }
});

test("nothing waits until the last watcher has left", () => {
  const { batch, admitted, add } = setUp();
  add("before");
  const leave = [batch.watch(), batch.watch()];
  expect(admitted).toEqual(["before"]);
  leave[0]();
  add("during");
  leave[1]();
  add("after");
  expect(admitted).toEqual(["before", "during"]);
});

test("a message that throws costs the others nothing", () => {
  const { batch, admitted, add, lines } = setUp();
  batch.add(1, () => {
    throw new Error("a bug");
  });
  add("next");
  batch.flush();
  expect([admitted, lines.map(({ msg }) => msg)]).toEqual([["next"], ["a snapshot could not be admitted"]]);
});
