import { setImmediate } from "node:timers/promises";
import { FakeClock, recordingLogger } from "@gridsig/runtime/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { fuzzRuns } from "../../../../../test/kit/fuzz.ts";
import { Batch } from "./batch.ts";
import { slabBytes, slabLimit } from "./slabs.ts";

/** A site's first snapshot takes the hub `firstMs`, and a later one `laterMs`. Each payload begins with its number. */
function setUp(laterMs = 0.05, firstMs = 1) {
  const clock = new FakeClock();
  const met = new Set();
  const batch = new Batch(clock, recordingLogger().log, (site) => met.has(site));
  batch.watch();
  const [sent, admitted] = [[], []];
  function send(site, bytes = 4) {
    const payload = Buffer.alloc(bytes);
    payload.writeUInt32LE(sent.push(site) - 1);
    batch.add(site, payload, (copy) => {
      clock.advance(met.has(site) ? laterMs : firstMs);
      met.add(site);
      admitted.push({ site, number: Buffer.from(copy.subarray(0, 4)).readUInt32LE() });
    });
  }
  /** Nothing more is admitted in this turn. */
  const stall = () => batch.add("slow", Buffer.of(1), () => clock.advance(10));
  async function drain() {
    for (let before = -1; admitted.length > before; await setImmediate()) before = admitted.length;
  }
  return { clock, batch, met, sent, admitted, send, stall, drain };
}

const sites = (count) => Array.from({ length: count }, (_, index) => `site-${index}`);

test("a site that the hub has met does not wait for those that it has not", async () => {
  const { met, admitted, send, stall } = setUp();
  met.add("known");
  stall();
  for (const site of sites(200)) send(site);
  for (let sent = 0; sent < 20; sent++) send("known");
  await setImmediate();
  expect(admitted.filter(({ site }) => site === "known")).toHaveLength(20);
  expect(admitted.length).toBeLessThan(40);
});

test("a newcomer's snapshots are admitted together, and the hub is behind until the last is met", async () => {
  const { clock, batch, admitted, send, stall, drain } = setUp();
  stall();
  for (let round = 0; round < 3; round++) for (const site of sites(100)) send(site);
  clock.advance(300);
  await setImmediate();
  expect(admitted.slice(0, 6).map(({ number }) => number)).toEqual([0, 100, 200, 1, 101, 201]);
  expect(batch.behind).toBe(true);
  await drain();
  expect([admitted.length, batch.dropped, batch.behind]).toEqual([300, 0, false]);
});

test("a hub that the sites it knows keep busy still meets a newcomer", async () => {
  const { met, admitted, send, stall } = setUp(1);
  met.add("known");
  stall();
  send("new");
  for (let sent = 0; sent < 200; sent++) send("known");
  await setImmediate();
  expect(admitted.map(({ site }) => site)).toContain("new");
});

test.each([3.5, 5, 12])(
  "so does one whose known sites take %d ms each, and so overrun a slice",
  async (ms) => {
    const { batch, met, admitted, send, stall } = setUp(ms);
    met.add("known");
    stall();
    send("new");
    for (let sent = 0; sent < 200; sent++) send("known");
    await setImmediate();
    batch.stop();
    expect(admitted.map(({ site }) => site)).toContain("new");
  },
);

test("a full backlog drops the oldest, also among newcomers, and keeps the rest whole", async () => {
  const { batch, sent, admitted, send, stall, drain } = setUp();
  stall();
  for (const site of sites(200)) send(site, slabBytes);
  await setImmediate();
  const early = admitted.splice(0).length;
  for (const site of sites(100)) send(`later-${site}`, slabBytes);
  await drain();
  expect(batch.dropped).toBe(300 - early - slabLimit.least);
  expect(admitted.map(({ number }) => number).sort((a, b) => a - b)).toEqual(
    [...sent.keys()].slice(-slabLimit.least),
  );
  expect(admitted.filter(({ site, number }) => sent[number] !== site)).toEqual([]);
});

test("a hub that needs 1.5 s in each second has met its whole fleet within 40 s", async () => {
  const { clock, batch, met, sent, send } = setUp(1.5, 10);
  const [fleet, startedAt] = [sites(1000), clock.now()];
  clock.advance(200);
  while (clock.now() < startedAt + 40_000) {
    const dueCount = clock.now() - startedAt;
    while (sent.length <= dueCount) send(fleet[sent.length % 1000]);
    await setImmediate();
    if (clock.now() - startedAt === dueCount) clock.advance(1);
  }
  batch.stop();
  expect(met.size).toBe(1000);
});

test.each([
  [29_000, ["a 1", "b 1", "a 2", "b 2", "c 1", "b 3"], 0],
  [30_000, ["a 2", "c 1", "b 3"], 3],
])("of a newcomer that has waited for %i ms, the hub admits %j", async (waitedMs, expected, dropped) => {
  const { clock, batch, met, send, stall } = setUp();
  const admitted = [];
  met.add("known");
  stall();
  for (const name of ["a 1", "b 1", "a 2", "b 2", "c 1", "b 3"])
    batch.add("new", Buffer.from(JSON.stringify({ agentId: name[0] })), () => admitted.push(name));
  for (const site of sites(20)) send(site);
  batch.add("known", Buffer.of(1), () => clock.advance(waitedMs));
  await setImmediate();
  await setImmediate();
  batch.stop();
  expect([admitted, batch.dropped]).toEqual([expected, dropped]);
});

test("whatever arrives when, each site's snapshots are admitted once, whole and in order", async () => {
  const message = fc.record({
    site: fc.constantFrom(...sites(40)),
    bytes: fc.constantFrom(4, 9000, 300_000),
  });
  const turns = fc.array(fc.array(message, { maxLength: 80, size: "max" }), { minLength: 1, maxLength: 6 });
  await fc.assert(
    fc.asyncProperty(turns, async (arrivals) => {
      const { sent, admitted, send, drain } = setUp();
      for (const turn of arrivals) {
        for (const { site, bytes } of turn) send(site, bytes);
        await setImmediate();
      }
      await drain();
      const bySite = (list) => list.toSorted((a, b) => a.site.localeCompare(b.site));
      expect(bySite(admitted)).toEqual(bySite(sent.map((site, number) => ({ site, number }))));
    }),
    fuzzRuns(60),
  );
});
