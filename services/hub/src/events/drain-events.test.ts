import { FakeClock, recordingLogger } from "@gridsig/runtime/testing";
import { expect, test } from "vitest";
import { bySite } from "../drains/by-site.ts";
import { Outbox } from "./outbox.ts";
import { decodeRecord, encodeRecord, maxRecordBytes, unheard } from "./record.ts";
import { SiteHistory } from "./site-history.ts";

const chat = {
  site: "eu",
  provider: "chat",
  source: "api",
  since: "2026-01-01T00:00:00.000Z",
  reason: "why",
};

function setUp() {
  const clock = new FakeClock();
  const texts = [];
  const store = {
    head: async () => ({ seq: texts.length, standing: decodeRecord(texts.at(-1))?.standing }),
    append: async (record) => ({ seq: texts.push(encodeRecord(record, 0)), standing: record.standing }),
  };
  function hub() {
    const [outbox, known] = [new Outbox(), {}];
    const history = new SiteHistory("eu", {
      clock,
      log: recordingLogger().log,
      settled: () => true,
      drains: () => known,
      report: (observation, before) => outbox.push(observation, before),
    });
    return {
      set(source, drains, asOf, expired) {
        known[source] = { held: bySite(drains), asOf, expired };
        history.observeDrains();
      },
      hear(seq, draining) {
        const providers = [{ name: "chat", reason: "Ready", message: "", draining, signals: {} }];
        const change = { added: [], removed: [], verdicts: ["chat"], health: [] };
        history.applied({ agentId: "a", seq, intervalMs: 1000, providers }, change);
        history.tick();
      },
      tick: () => history.tick(),
      flush: () => outbox.flush(store),
    };
  }
  const events = () =>
    texts.map((text) => decodeRecord(text).event).filter(({ kind }) => kind.startsWith("drain"));
  const lines = () =>
    events().map(({ kind, provider, from, to }) => `${kind} ${provider ?? "*"} ${to ?? from}`);
  return { clock, hub, texts, events, lines };
}

test("each drain is logged once, though a second hub writes all of its own later", async () => {
  const { hub, events, lines } = setUp();
  const hubs = [hub(), hub()];
  const timed = { ...chat, until: "2026-01-01T01:00:00.000Z" };
  for (const each of hubs) {
    each.hear(1, false);
    each.set("api", [chat], [1, 0]);
    each.set("api", [], [2, 0]);
    each.set("api", [chat], [3, 0]);
    each.set("api", [timed], [4, 0]);
    each.set("api", [], [4, 1], [timed]);
    each.hear(2, true);
    each.hear(3, false);
    each.set("settings", [{ site: "eu", source: "settings" }]);
    await each.flush();
  }
  expect(lines()).toEqual([
    "drain_started chat api",
    "drain_ended chat api",
    "drain_started chat api",
    "drain_changed chat api",
    "drain_ended chat api",
    "drain_started chat agent",
    "drain_ended chat agent",
    "drain_started * settings",
  ]);
  expect(events()[0].message).toBe("drained until further notice: why");
  expect(events()[4].message).toBe("its time ran out; it was drained until 2026-01-01T01:00:00Z: why");
});

test("a hub that starts logs only what changed while none ran", async () => {
  const { hub, lines } = setUp();
  const [before, after] = [hub(), hub()];
  before.set("settings", [{ site: "eu", source: "settings" }]);
  before.set("api", [chat], [1, 0]);
  await before.flush();
  after.set("settings", []);
  after.set("api", [chat], [1, 0]);
  after.hear(1, false);
  await after.flush();
  expect(lines()).toEqual(["drain_started * settings", "drain_started chat api", "drain_ended * settings"]);
});

test("the end of a drain is logged after a record of release 0.1, and the standing keeps its shape", async () => {
  const { hub, texts, lines } = setUp();
  const one = hub();
  one.set("api", [chat], [1, 0]);
  await one.flush();
  expect(JSON.parse(texts[0]).version).toBe(1);
  expect(JSON.parse(texts[0]).standing).toEqual({ ...unheard, providers: [] });
  texts.push(JSON.stringify({ ...JSON.parse(texts[0]), kind: "site_live", drains: undefined }));
  one.set("api", [], [2, 0]);
  await one.flush();
  expect(lines()).toEqual(["drain_started chat api", "drain_ended chat api"]);
});

test("an agent that flaps is paced, holds back no operator's drain, and its outcome is logged in the end", async () => {
  const { clock, hub, lines } = setUp();
  const one = hub();
  for (let seq = 1; seq <= 601; seq++) {
    one.hear(seq, seq % 2 === 1);
    await one.flush();
  }
  one.set("api", [chat], [1, 0]);
  await one.flush();
  expect(lines().slice(127)).toEqual(["drain_ended chat agent", "drain_started chat api"]);
  clock.advance(20 * 60_000);
  one.tick();
  await one.flush();
  expect(lines().slice(129)).toEqual(["drain_started chat agent"]);
});

test("marks that outgrow a record are left out, and each drain is still logged once", async () => {
  const { hub, texts, lines } = setUp();
  const one = hub();
  one.set(
    "api",
    Array.from({ length: 250 }, (_, index) => ({ ...chat, provider: `${index}`.padEnd(63, "x") })),
    [1, 0],
  );
  for (let turn = 0; turn < 8; turn++) await one.flush();
  expect(lines()).toHaveLength(250);
  expect(Math.max(...texts.map(({ length }) => length))).toBeLessThanOrEqual(maxRecordBytes);
});
