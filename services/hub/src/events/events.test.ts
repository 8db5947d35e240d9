import { Fleet } from "@gridsig/fleet";
import { FakeClock, recordingLogger } from "@gridsig/runtime/testing";
import { expect, test } from "vitest";
import { Ingest } from "../ingest/ingest.ts";
import { MemoryLog } from "./memory-log.ts";
import { Outbox } from "./outbox.ts";
import { CursorGone, parseCursor, readPage } from "./reader.ts";
import { decodeRecord, encodeRecord } from "./record.ts";
import { SiteHistory } from "./site-history.ts";

const line = ({ kind, provider, from, to }) => [kind, provider, from, to].filter(Boolean).join(" ");

function setUp() {
  const clock = new FakeClock();
  const stored = [];
  const head = async (site) => {
    const index = stored.findLastIndex(({ event }) => event.site === site);
    return { seq: index + 1, standing: stored[index]?.standing };
  };
  const append = async (record) => ({
    seq: stored.push(decodeRecord(encodeRecord(record, 0))),
    standing: record.standing,
  });
  const seqs = new Map();

  function hub(settled = () => true) {
    const { log, lines: logged } = recordingLogger();
    const outbox = new Outbox();
    const observations = [];
    const histories = [];
    const report = (observation, before) => {
      observations.push(observation);
      outbox.push(observation, before);
    };
    const history = (site) =>
      histories[histories.push(new SiteHistory(site, { clock, log, settled, report })) - 1];
    const ingest = new Ingest(
      { fleet: new Fleet(clock), log, sendReceipt() {}, events: { history, forget() {} } },
      8,
    );
    const tick = (mayBlame = true) => {
      ingest.sweep(mayBlame);
      for (const each of histories) each.tick();
    };
    return { ingest, logged, observations, tick, flush: () => outbox.flush({ head, append }) };
  }

  function send(hubs, ready, { agentId = "a", signals = {}, ...rest } = {}) {
    seqs.set(agentId, (seqs.get(agentId) ?? 0) + 1);
    const providers = Object.entries(ready).map(([name, up]) => ({
      name,
      message: "\u001b[2J".repeat(60),
      signals: { grid_provider_ready: up, ...signals },
    }));
    const body = { site: "eu", agentId, seq: seqs.get(agentId), intervalMs: 1000, providers, ...rest };
    for (const { ingest } of hubs)
      ingest.receive("eu", Buffer.from(JSON.stringify(body)), { at: clock.now(), stallMs: 0 });
  }

  /** Sends each provider's fields once a second, with each hub storing what it has unless `flush` is false. */
  async function hold(hubs, seconds, fields, flush = true) {
    const providers = Object.entries(fields).map(([name, { up = 1, ready = 2, ...rest }]) => ({
      name,
      endpoints: 2,
      signals: { grid_provider_ready: up, grid_provider_ready_endpoints: ready },
      ...rest,
    }));
    for (let second = 0; second < seconds; second++) {
      send(hubs, {}, { providers });
      clock.advance(1000);
      for (const each of hubs) each.tick();
      if (flush) for (const each of hubs) await each.flush();
    }
  }
  return { clock, hub, send, hold, stored, lines: () => stored.map(({ event }) => line(event)) };
}

test("each event is stored once, though a second hub writes all of its own later", async () => {
  const { clock, hub, send, stored, lines } = setUp();
  const hubs = [hub(), hub()];
  send(hubs, { p: 1, q: 1 });
  send(hubs, { p: 0, r: 1 });
  send(hubs, { p: 0, r: 1 }, { signals: { custom: 1 }, leaving: true });
  send(hubs, { p: 0, r: 1 }, { agentId: "b" });
  clock.advance(10_001);
  for (const { tick } of hubs) tick();
  send(hubs, { p: 0, r: 1 }, { agentId: "c" });
  for (const { flush } of hubs) await flush();
  expect(lines()).toEqual([
    "site_live",
    "provider_changed p Ready Other",
    "provider_removed q Ready",
    "provider_added r Ready",
    "refusals_started name",
    "agent_changed a b",
    "refusals_ended name",
    "site_silent",
    "site_live b c",
  ]);
  expect(stored[1].event.message).not.toContain("\u001b");
  expect(stored[1].event.message.length).toBeLessThanOrEqual(300);
});

test("a site is silent just past its window, unless the hub may be deaf", async () => {
  const { clock, hub, send, lines } = setUp();
  const one = hub();
  const after = async (ms, mayBlame) => {
    clock.advance(ms);
    one.tick(mayBlame);
    await one.flush();
    return lines();
  };
  send([one], { p: 1 });
  expect(await after(5000, true)).toEqual(["site_live"]);
  expect(await after(1, false)).toEqual(["site_live"]);
  expect(await after(0, true)).toEqual(["site_live", "site_silent"]);
});

test("a hub that starts late records only what changed while none ran", async () => {
  const { clock, hub, send, lines } = setUp();
  const [first, second] = [hub(), hub()];
  send([first], { p: 1, q: 1 }, { signals: { custom: 1 } });
  await first.flush();
  send([second], { p: 1, q: 0 });
  clock.advance(10_001);
  send([second], { p: 1, q: 0 });
  second.tick();
  await second.flush();
  expect(lines().slice(2)).toEqual(["provider_changed q Ready Other", "refusals_ended name"]);
});

test("a change is no new site when the site's records have all expired", async () => {
  const { hub, send, stored, lines } = setUp();
  const one = hub();
  send([one], { p: 1 });
  await one.flush();
  stored.length = 0;
  send([one], { p: 0 });
  await one.flush();
  expect(lines()).toEqual(["provider_changed p Ready Other"]);
});

test("an unchanged snapshot is not looked at further", () => {
  const { hub, send } = setUp();
  const one = hub();
  for (let load = 0; load < 50; load++)
    send([one], { p: 1 }, { signals: { grid_provider_running_requests: load } });
  expect(one.observations).toHaveLength(1);
});

test("draining spends none of the site's budget", async () => {
  const { clock, hub, send, lines } = setUp();
  const one = hub();
  for (let step = 0; step < 600; step++) {
    send(
      [one],
      {},
      { providers: [{ name: "p", draining: step % 2 === 0, signals: { grid_provider_ready: 1 } }] },
    );
    clock.advance(25);
  }
  send([one], { p: 0 });
  await one.flush();
  expect(lines()).toEqual(["site_live", "provider_changed p Ready Other"]);
});

test("a change that comes before the hub has settled is recorded once it has", async () => {
  const { hub, send, lines } = setUp();
  let settled = true;
  const one = hub(() => settled);
  send([one], { p: 1 });
  settled = false;
  send([one], { p: 0 });
  send([one], { p: 0 });
  await one.flush();
  expect(lines()).toEqual(["site_live"]);
  settled = true;
  one.tick();
  await one.flush();
  expect(lines()).toEqual(["site_live", "provider_changed p Ready Other"]);
});

test("a flapping site is paced, its loss is told, and its log ends on the truth", async () => {
  const { clock, hub, send, stored, lines } = setUp();
  const one = hub();
  for (let step = 0; step < 4000; step++) {
    send([one], { p: step < 2000 ? step % 2 : 0 });
    clock.advance(25);
    one.tick();
    await one.flush();
  }
  expect(stored.length).toBeLessThan(450);
  expect(lines()).toContain("events_dropped");
  expect(stored.at(-1).standing.providers).toEqual(new Map([["p", "Other"]]));
});

const stalled = { suspect: "Stalled" };

test("a suspicion is an event and a log line once it has lasted 5 s, and so is its end", async () => {
  const { hub, hold, lines } = setUp();
  const hubs = [hub(), hub()];
  await hold(hubs, 6, { p: {} });
  await hold(hubs, 4, { p: stalled });
  await hold(hubs, 1, { p: {} });
  await hold(hubs, 2, { p: { suspect: "Overdue" } });
  await hold(hubs, 2, { p: stalled });
  expect(lines()).toEqual(["site_live"]);
  await hold(hubs, 1, { p: stalled });
  await hold(hubs, 4, { p: {} });
  expect(lines()).toEqual(["site_live", "suspicion_started p Stalled"]);
  await hold(hubs, 1, { p: {} });
  expect(lines().slice(2)).toEqual(["suspicion_ended p Stalled Ready"]);
  expect(hubs[1].logged.filter(({ provider }) => provider)).toMatchObject([
    { msg: "provider is suspect", site: "eu", provider: "p", cause: "Stalled" },
    { msg: "provider is no longer suspect" },
  ]);
});

test("a suspicion that ends in unreadiness says so, and the last endpoint's loss is no second event", async () => {
  const { hub, hold, lines } = setUp();
  const hubs = [hub()];
  await hold(hubs, 6, { p: stalled });
  await hold(hubs, 9, { p: { up: 0, ready: 0, reason: "EngineStalled" } });
  await hold(hubs, 9, { p: {} });
  expect(lines().slice(1)).toEqual([
    "suspicion_started p Stalled",
    "provider_changed p Ready EngineStalled",
    "suspicion_ended p Stalled EngineStalled",
    "provider_changed p EngineStalled Ready",
  ]);
});

test("a count of ready endpoints is an event when it changes or starts short, not when it is first known", async () => {
  const { hub, hold, stored } = setUp();
  const hubs = [hub(), hub()];
  await hold(hubs, 6, { p: { up: 0, ready: 0 }, q: { ready: 1 } });
  await hold(hubs, 6, { p: {}, q: {} });
  await hold(hubs, 4, { p: { ready: 1 }, q: {} });
  await hold(hubs, 5, { p: { ready: 3, endpoints: 3 }, q: {} });
  const events = stored.map(({ event }) => event).filter(({ kind }) => kind === "endpoints_changed");
  expect(events.map(({ provider, message }) => `${provider}: ${message}`)).toEqual([
    "q: 1 of 2 ready, was 2",
    "q: 2 of 2 ready, was 1",
    "p: 3 of 3 ready, was 2",
  ]);
});

test("a count that keeps moving is an event only while it stays short", async () => {
  const { hub, hold, stored } = setUp();
  const hubs = [hub()];
  await hold(hubs, 6, { grows: {}, short: { ready: 4, endpoints: 4 } });
  for (let ready = 3; ready < 11; ready++) {
    await hold(hubs, 1, {
      grows: { ready, endpoints: ready },
      short: { ready: 2 + (ready % 2), endpoints: 4 },
    });
  }
  const events = stored.map(({ event }) => event).filter(({ kind }) => kind === "endpoints_changed");
  expect(events.map(({ provider }) => provider)).toEqual(["short"]);
});

test("a site that is late, or was suspect as it fell silent, gives no event of suspicion", async () => {
  const { clock, hub, hold, lines } = setUp();
  const one = hub();
  await hold([one], 6, { p: {}, q: {} });
  await hold([one], 1, { p: stalled, q: {} });
  for (let second = 0; second < 20; second++) {
    clock.advance(1000);
    one.tick();
  }
  await hold([one], 4, { p: stalled, q: {} });
  await hold([one], 9, { p: {}, q: {} });
  expect(lines()).toEqual(["site_live", "site_silent", "site_live"]);
});

test("health is recorded once by a hub that lags, and by one that starts late", async () => {
  const { hub, hold, lines } = setUp();
  const [first, lagging, late] = [hub(), hub(), hub()];
  await hold([first, lagging], 6, { p: stalled, q: stalled, r: {} }, false);
  await hold([first, lagging], 6, { p: stalled, q: stalled, r: stalled }, false);
  await hold([first, lagging], 6, { p: stalled, q: stalled, r: {} }, false);
  await first.flush();
  await lagging.flush();
  await hold([late], 6, { p: stalled, q: {}, r: {} });
  expect(lines().slice(1)).toEqual([
    "suspicion_started p Stalled",
    "suspicion_started q Stalled",
    "suspicion_started r Stalled",
    "suspicion_ended r Stalled Ready",
    "suspicion_ended q Stalled Ready",
  ]);
});

test("a suspicion ends once, though a 0.1 hub wrote the last record", async () => {
  const { hub, hold, stored, lines } = setUp();
  const hubs = [hub(), hub()];
  await hold(hubs, 6, { p: stalled, q: stalled });
  stored.at(-1).standing.health = undefined;
  await hold(hubs, 6, { p: {}, q: stalled });
  expect(lines().slice(3)).toEqual(["suspicion_ended p Stalled Ready"]);
});

test("flapping health is paced, delays no other event, and ends on the truth", async () => {
  const { hub, hold, lines } = setUp();
  const hubs = [hub()];
  const all = (fields) => Object.fromEntries(Array.from({ length: 16 }, (_, index) => [`p${index}`, fields]));
  for (let flap = 0; flap < 40; flap++) await hold(hubs, 5, all(flap % 2 ? {} : stalled));
  expect(lines().slice(129)).toEqual(["events_dropped"]);
  await hold(hubs, 1, { ...all({}), p0: { up: 0 } });
  expect(lines().slice(130)).toEqual(["provider_changed p0 Ready Other"]);
  await hold(hubs, 1200, { p1: stalled });
  expect(lines().at(-1)).toBe("suspicion_started p1 Stalled");
});

test("the largest record fits the stream, with its standing as 0.1 wrote it", async () => {
  const { hub, hold, stored } = setUp();
  const hubs = [hub()];
  const names = Array.from({ length: 64 }, (_, index) => `${index}`.padStart(63, "p"));
  const fields = { suspect: "Unreachable", ready: 1000, endpoints: 1001 };
  await hold(hubs, 9, Object.fromEntries(names.map((name) => [name, fields])));
  expect(stored).toHaveLength(129);
  const text = encodeRecord(stored.at(-1), 0);
  expect(text.length).toBeLessThan(14_000);
  expect(Object.keys(JSON.parse(text).standing)).toEqual([
    "presence",
    "agents",
    "windowMs",
    "providers",
    "refusals",
  ]);
});

const event = (site, ms) => ({
  time: new Date(ms).toISOString(),
  kind: "site_live",
  site,
  message: String(ms),
});

test("memory gives up the busiest site's events first", async () => {
  const log = new MemoryLog();
  log.append(event("quiet", 1), 1);
  for (let n = 0; n < 12_000; n++) log.append(event(`busy${n % 50}`, 2), 2);
  expect((await log.next(1)).event.site).toBe("quiet");
  expect((await log.next(2)).seq).toBeGreaterThan(2000);
});

test("in memory, events of health give way to a site's others", async () => {
  const log = new MemoryLog();
  log.append(event("eu", 1), 1);
  for (let n = 0; n < 1000; n++) log.append({ ...event("eu", 2), kind: "endpoints_changed" }, 2);
  expect((await log.next(1)).event.kind).toBe("site_live");
});

test("pages tell of holes, and cursors of being too old or foreign", async () => {
  const memory = new MemoryLog();
  for (let ms = 1; ms <= 300; ms++) memory.append(event(ms === 2 ? "quiet" : "busy", ms), ms);
  const log = { id: "s00000000", first: 2, last: 300, next: (seq) => memory.next(seq) };
  const read = async (query) => {
    const page = await readPage(log, { limit: 2, ...query });
    return [page.events.map(({ message }) => Number(message)), page.more, page.partial];
  };
  expect(await read({})).toEqual([[2, 45], true, true]);
  expect(await read({ site: ["busy"] })).toEqual([[45, 46], true, true]);
  expect(await read({ site: ["quiet"], last: 5 })).toEqual([[2], false, false]);
  expect(await read({ last: 3 })).toEqual([[298, 299, 300], false, false]);
  expect(await read({ last: 0 })).toEqual([[], false, false]);
  expect(await read({ since: 200 })).toEqual([[200, 201], true, false]);
  const { next } = await readPage(memory, { since: 100, limit: 1 });
  expect(await read({ after: parseCursor(next) })).toEqual([[101, 102], true, true]);
  await expect(read({ after: { log: log.id, seq: 0, time: 0 } })).rejects.toThrow(/too old/);
  await expect(read({ after: { log: "s11111111", seq: 50, time: 0 } })).rejects.toThrow(CursorGone);
});

test("the stored format is pinned, and another version is not misread", () => {
  const text =
    '{"version":1,"time":"2026-01-01T00:00:00.000Z","kind":"provider_changed","site":"eu","provider":"chat",' +
    '"from":"Ready","to":"ScrapeFailed","message":"refused","previous":7,"standing":{"presence":"live",' +
    '"agents":[{"agentId":"a","seq":42}],"windowMs":5000,"providers":[["chat","ScrapeFailed"]],"refusals":["name"]}}';
  const { event, standing, previous } = decodeRecord(text);
  expect(encodeRecord({ event, standing }, previous)).toBe(text);
  expect(decodeRecord(text.replace('"version":1', '"version":2'))).toBeUndefined();
});
