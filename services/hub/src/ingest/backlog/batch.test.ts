import { setImmediate } from "node:timers/promises";
import { loadWindowMs } from "@gridsig/contract";
import { FakeClock, recordingLogger } from "@gridsig/runtime/testing";
import { jsonCodec, packedCodec } from "@gridsig/wire";
import { expect, test } from "vitest";
import { Batch } from "./batch.ts";
import { Slabs, slabBytes, slabLimit } from "./slabs.ts";

function setUp() {
  const clock = new FakeClock();
  const { log, lines } = recordingLogger();
  const batch = new Batch(clock, log, () => true);
  const admitted = [];
  const add = (name, bytes = 1) => batch.add("eu", Buffer.alloc(bytes), () => admitted.push(name));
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
  batch.add("eu", Buffer.of(1), () => {
    throw new Error("a bug");
  });
  add("next");
  batch.flush();
  expect([admitted, lines.map(({ msg }) => msg)]).toEqual([["next"], ["a snapshot could not be admitted"]]);
});

test("what does not fit in a turn waits for the next ones, in order, and the hub knows that it is behind", async () => {
  const { clock, batch, admitted } = setUp();
  batch.watch();
  const slowly = (name) => () => {
    clock.advance(100);
    admitted.push(name);
  };
  for (const name of "abcde") batch.add("eu", Buffer.of(1), slowly(name));
  batch.flush();
  expect([admitted.join(""), batch.behind]).toEqual(["a", false]);
  for (let turn = 0; turn < 3; turn++) await setImmediate();
  expect([admitted.join(""), batch.behind]).toEqual(["abcd", true]);
  await setImmediate();
  expect([admitted.join(""), batch.behind, batch.dropped]).toEqual(["abcde", false, 0]);
});

test("a full backlog drops its oldest messages, keeps the rest whole, and says so", async () => {
  const { clock, batch, admitted, lines } = setUp();
  batch.watch();
  // The room that this adds is not for sites that the hub has met.
  batch.expect(10_000);
  batch.add("eu", Buffer.of(1), () => clock.advance(100));
  const payload = Buffer.alloc(slabBytes);
  const marks = Array.from({ length: slabLimit.least + 2 }, (_, mark) => mark);
  for (const mark of marks) {
    payload.writeUInt16LE(mark);
    batch.add("eu", payload, ([low, high]) => admitted.push(low + 256 * high));
  }
  await setImmediate();
  expect([admitted, batch.dropped, batch.behind]).toEqual([marks.slice(2), 2, true]);
  expect(lines.map(({ msg }) => msg)).toEqual([expect.stringContaining("dropping the oldest")]);
  clock.advance(5000);
  expect(batch.behind).toBe(false);
});

test.each([
  [100, 256],
  [3000, 300],
  [1e6, 1024],
])("a hub for %i sites holds %i MiB of backlog", (sites, mebibytes) => {
  const slabs = new Slabs();
  slabs.expect(sites);
  let taken = 0;
  while (slabs.take(0)) taken++;
  expect(taken).toBe(mebibytes);
});

test("a message too large for the backlog is passed on whole", () => {
  const { batch, admitted } = setUp();
  batch.add("eu", Buffer.alloc(slabBytes + 1), ({ length }) => admitted.push(length));
  expect(admitted).toEqual([slabBytes + 1]);
});

/** Ten sites publish each second to a hub that takes `costMs` for a snapshot. */
async function overload(costMs, seconds) {
  const { clock, batch } = setUp();
  batch.watch();
  const startedAt = clock.now();
  const held = Array.from({ length: 10 }, () => startedAt);
  let [sent, oldestMs] = [0, 0];
  while (clock.now() < startedAt + seconds * 1000) {
    for (; startedAt + sent * 100 <= clock.now(); sent++) {
      const [site, sentAt] = [sent % 10, startedAt + sent * 100];
      batch.add(`site-${site}`, Buffer.of(1), () => {
        clock.advance(costMs);
        held[site] = sentAt;
      });
    }
    await setImmediate();
    if (clock.now() > startedAt + 15_000) oldestMs = Math.max(oldestMs, clock.now() - Math.min(...held));
  }
  return { oldestMs, dropped: batch.dropped };
}

test.each([110, 150, 190])("a hub that needs %i ms in each 100 keeps every site fresh", async (costMs) => {
  const { oldestMs, dropped } = await overload(costMs, 90);
  expect(oldestMs).toBeGreaterThan(1000);
  expect(oldestMs).toBeLessThan(loadWindowMs(1000));
  expect(dropped).toBeGreaterThan(0);
});

test("a hub passes over nothing in the 10 s after it first hears a site", async () => {
  expect(await overload(190, 9.5)).toMatchObject({ dropped: 0 });
});

test("a site's only waiting snapshot is admitted, however long it has waited", async () => {
  const { clock, batch, admitted } = setUp();
  batch.watch();
  batch.add("slow", Buffer.of(1), () => clock.advance(10));
  for (const name of ["eu 1", "us 1", "eu 2"])
    batch.add(name.slice(0, 2), Buffer.of(1), () => admitted.push(name));
  clock.advance(20_000);
  await setImmediate();
  expect([admitted, batch.dropped]).toEqual([["us 1", "eu 2"], 1]);
});

test.each(Object.entries({ JSON: jsonCodec, packed: packedCodec }))(
  "in %s, only its own agent's next snapshot overtakes one, and not a standby's or a probe",
  async (_, codec) => {
    const { clock, batch, admitted } = setUp();
    batch.watch();
    batch.add("slow", Buffer.of(1), () => clock.advance(10));
    const snapshot = (agentId) =>
      codec.encode({ site: "eu", agentId, seq: 1, intervalMs: 1000, providers: [] });
    for (const name of ["a leaves", "b 1", "b 2"])
      batch.add("eu", snapshot(name[0]), () => admitted.push(name));
    const probe = jsonCodec.encode({ site: "eu", agentId: "c", seq: 1, probe: true });
    batch.add("eu", probe, () => admitted.push("probe"));
    clock.advance(20_000);
    await setImmediate();
    expect(admitted).toEqual(["a leaves", "b 2", "probe"]);
  },
);
