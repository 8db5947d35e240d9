import { deflateRawSync } from "node:zlib";
import { admit, modelSignalNames, providerSignalNames } from "@gridsig/contract";
import { Fleet, providerMetrics, siteView } from "@gridsig/fleet";
import { FakeClock, recordingLogger } from "@gridsig/runtime/testing";
import { jsonCodec, packedCodec, readEnvelope } from "@gridsig/wire";
import { Stencil } from "@gridsig/wire/stencil";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { fuzzRuns } from "../../../../../test/kit/fuzz.ts";
import { SiteHistory } from "../../events/site-history.ts";
import { Ingest } from "../ingest.ts";
import { SlotPlan } from "./slot-plan.ts";

function hubOf(clock) {
  const fleet = new Fleet(clock);
  const { log, lines } = recordingLogger();
  const told = [];
  const tell = (news) => told.push(structuredClone(news));
  const history = (site) => new SiteHistory(site, { clock, log, settled: () => true, report: tell });
  const events = { history, forget() {} };
  const ingest = new Ingest({ fleet, log, sendReceipt: (_, receipt) => tell(receipt), events }, 1);
  fleet.on("change", tell);
  return {
    fleet,
    pin: (allow) => ingest.setRoster([{ name: "eu", allow }]),
    receive(payload) {
      ingest.sweep(true);
      ingest.receive("eu", payload, { at: clock.now(), stallMs: 0 });
    },
    state: () => ({
      view: siteView(fleet.site("eu"), fleet.moment()),
      metrics: [...providerMetrics(fleet)].join(""),
      refusals: ingest.site("eu").refusals.views(),
      parts: ingest.site("eu").refusedParts,
      agents: ingest.site("eu").agents.views(clock.now()),
      told: told.splice(0),
      logged: lines.splice(0).map(({ msg }) => msg),
    }),
  };
}

const rarely = (usual, ...odd) =>
  fc.oneof({ weight: 12, arbitrary: usual }, { weight: 1, arbitrary: fc.constantFrom(...odd) });
const namesFrom = (known) =>
  fc.uniqueArray(rarely(fc.constantFrom(...known), "rack_celsius", "__proto__", "constructor"), {
    maxLength: 6,
  });
const signalsFrom = (known) =>
  namesFrom(known).map((names) => Object.fromEntries(names.map((name) => [name, 1])));
const model = rarely(
  fc.record(
    {
      name: rarely(fc.constantFrom("m", "n", 'o"'), "", 3),
      contextTokens: rarely(fc.constant(8), 0),
      signals: signalsFrom(modelSignalNames),
    },
    { requiredKeys: ["name"] },
  ),
  null,
);
const provider = rarely(
  fc.record(
    {
      name: rarely(fc.constantFrom(..."abcdefgh"), "Bad"),
      signals: signalsFrom([...providerSignalNames.slice(0, 2), ...providerSignalNames.slice(0, 14)]),
      ageMs: fc.constant(1),
      sinceMs: fc.constant(1),
      reason: fc.constantFrom("Ready", "ScrapeFailed"),
      suspect: fc.constant("Stalled"),
      draining: rarely(fc.boolean(), "yes"),
      baseUrl: rarely(fc.constantFrom("http://a.example", "http://b.example"), "ftp://c"),
      models: rarely(fc.array(model, { maxLength: 3 }), "none"),
    },
    { requiredKeys: ["name", "signals"] },
  ),
  7,
  { name: "bare" },
);
/** `undefined` is left out of JSON, and keeps its place as NaN when packed. */
const value = rarely(fc.constantFrom(0, 1, 0.25, 1, undefined), 3, 9000, -1, 1e300);
const step = fc.record({
  agentId: rarely(fc.constant("b"), "a", "a", ""),
  afterMs: rarely(fc.constant(1000), 10, 7000),
  layout: rarely(fc.constant(0), 1),
  seqStep: rarely(fc.constant(1), -1),
  uptimeMs: rarely(fc.constant(undefined), 5, -5, "long"),
  allow: rarely(fc.constant("same"), undefined, { models: ["m"] }, { origins: ["http://a.example"] }),
  edits: fc.array(fc.tuple(fc.nat(), value), { maxLength: 3 }),
  packed: rarely(fc.constant(true), false),
});

/** Every number that travels in `values`, as its object and key. */
const placesIn = (providers) =>
  providers.flatMap((entry) =>
    entry?.signals
      ? [
          [entry, "ageMs"],
          [entry, "sinceMs"],
          ...[entry, ...(Array.isArray(entry.models) ? entry.models : [])].flatMap((owner) =>
            Object.keys(owner?.signals ?? {}).map((name) => [owner.signals, name]),
          ),
        ]
      : [],
  );

/** No stencil fits it, so it is parsed and admitted whole. */
const spaced = (payload) => Buffer.concat([payload, Buffer.from(" ")]);

test("a hub makes the same of any run of snapshots, packed or JSON, refusals and their counts included", () => {
  const layouts = fc.tuple(fc.array(provider, { maxLength: 4 }), fc.array(provider, { maxLength: 4 }));
  const refresh = vi.spyOn(Fleet.prototype, "refresh");
  let [snapshots, refusing] = [0, 0];
  fc.assert(
    fc.property(layouts, fc.array(step, { minLength: 8, maxLength: 16 }), (drawn, steps) => {
      const clock = new FakeClock();
      const [json, packed] = [hubOf(clock), hubOf(clock)];
      const sites = JSON.parse(JSON.stringify(drawn));
      let seq = 10;
      for (const { agentId, afterMs, layout, seqStep, uptimeMs, allow, edits, ...step } of steps) {
        clock.advance(afterMs);
        if (allow !== "same") for (const hub of [json, packed]) hub.pin(allow);
        const providers = sites[layout];
        const places = placesIn(providers);
        for (const [index, number] of places.length > 0 ? edits : []) {
          const [owner, key] = places[index % places.length];
          owner[key] = number;
        }
        seq += seqStep;
        const snapshot = { site: "eu", agentId, seq, intervalMs: 1000, uptimeMs, providers };
        const [plain, small] = [jsonCodec.encode(snapshot), packedCodec.encode(snapshot)];
        const admitted = [plain, small]
          .map((payload) => readEnvelope(payload))
          .map((read) => (read.ok ? admit(read.envelope) : read));
        expect(admitted[1]).toEqual(admitted[0]);

        const refreshes = refresh.mock.calls.length;
        json.receive(spaced(plain));
        packed.receive(step.packed ? small : plain);
        expect(packed.state()).toEqual(json.state());
        snapshots++;
        if (refresh.mock.calls.length > refreshes && admitted[0].refused.length > 0) refusing++;
      }
    }),
    fuzzRuns(150),
  );
  // The short path is what could differ, so it must have been taken often, with refusals too.
  expect(refresh.mock.calls.length / snapshots).toBeGreaterThan(0.25);
  expect(refusing).toBeGreaterThan(50);
  refresh.mockRestore();
});

const soundProvider = (name) =>
  fc.record(
    {
      name: fc.constant(name),
      message: fc.constantFrom("", 'é "signals":{"a":1}', "\u{1f600}\n"),
      signals: signalsFrom(providerSignalNames.slice(0, 8)),
      ageMs: fc.constant(1),
      sinceMs: fc.constant(1),
      endpoints: fc.nat(3),
      models: fc.array(fc.record({ signals: signalsFrom(modelSignalNames) }, { requiredKeys: [] }), {
        maxLength: 2,
      }),
    },
    { requiredKeys: ["name", "signals"] },
  );

test("a hub makes the same of JSON that it reads through a stencil as of JSON that it parses", () => {
  const listing = fc.tuple(soundProvider("b"), soundProvider("a"));
  const garbling = fc.option(fc.tuple(fc.nat(), fc.constantFrom(...'0-.e,}{:" x', "")), { freq: 2 });
  const steps = fc.array(fc.tuple(step, garbling), { minLength: 8, maxLength: 16 });
  const refresh = vi.spyOn(Fleet.prototype, "refresh");
  let changedButFitting = 0;
  fc.assert(
    fc.property(fc.tuple(listing, listing), steps, (drawn, steps) => {
      const clock = new FakeClock();
      const [parsing, comparing] = [hubOf(clock), hubOf(clock)];
      const sites = JSON.parse(JSON.stringify(drawn));
      for (const { models = [] } of sites.flat())
        for (const [at, model] of models.entries()) model.name = `m${at}`;
      let seq = 10;
      for (const [{ agentId, afterMs, layout, seqStep, uptimeMs, allow, edits }, garbled] of steps) {
        clock.advance(afterMs);
        if (allow !== "same") for (const hub of [parsing, comparing]) hub.pin(allow);
        const providers = structuredClone(sites[layout]);
        const textAt = (seq) =>
          JSON.stringify({ site: "eu", agentId, seq, intervalMs: 1000, uptimeMs, providers });
        const usual = [textAt(++seq), textAt(++seq), textAt(++seq)];
        const places = placesIn(providers).filter(([owner, key]) => key in owner);
        for (const [index, number] of places.length > 0 ? edits : []) {
          const [owner, key] = places[index % places.length];
          owner[key] = number;
        }
        seq += seqStep;
        const text = textAt(seq);
        const at = garbled && garbled[0] % text.length;
        for (const sent of [...usual, garbled ? text.slice(0, at) + garbled[1] + text.slice(at + 1) : text]) {
          const refreshes = refresh.mock.calls.length;
          parsing.receive(spaced(Buffer.from(sent)));
          comparing.receive(Buffer.from(sent));
          expect(comparing.state()).toEqual(parsing.state());
          if (refresh.mock.calls.length > refreshes && !usual.includes(sent)) changedButFitting++;
        }
      }
    }),
    fuzzRuns(100),
  );
  expect(changedButFitting).toBeGreaterThan(100);
  refresh.mockRestore();
});

test("a site whose text is new each time is given a stencil only now and then, and has one soon after it settles", () => {
  const clock = new FakeClock();
  const hub = hubOf(clock);
  const [cut, apply] = [vi.spyOn(Stencil, "of"), vi.spyOn(hub.fleet, "apply")];
  function send(seq, message) {
    clock.advance(1000);
    const providers = [{ name: "p", message, signals: { grid_provider_in_flight_requests: seq } }];
    hub.receive(jsonCodec.encode({ site: "eu", agentId: "a", seq, intervalMs: 1000, providers }));
  }
  for (let seq = 0; seq < 200; seq++) send(seq, `${seq}`);
  expect(cut.mock.calls.length).toBe(10);
  for (let seq = 200; seq < 400; seq++) send(seq, "settled");
  expect(apply.mock.calls.length).toBeLessThanOrEqual(232);
  expect(hub.state().view.providers[0].signals).toEqual({ grid_provider_in_flight_requests: 399 });
  cut.mockRestore();
});

test("a known layout is not admitted again for new load, a value that goes, or a new roster with the same pins", () => {
  const clock = new FakeClock();
  const hub = hubOf(clock);
  const apply = vi.spyOn(hub.fleet, "apply");
  let seq = 0;
  function send(grid_provider_in_flight_requests, grid_provider_ready = 1) {
    clock.advance(1000);
    hub.pin({ models: ["m"] });
    const providers = [{ name: "p", signals: { grid_provider_ready, grid_provider_in_flight_requests } }];
    hub.receive(packedCodec.encode({ site: "eu", agentId: "a", seq: ++seq, intervalMs: 1000, providers }));
    return [apply.mock.calls.length, hub.state().view.providers[0].signals.grid_provider_in_flight_requests];
  }
  expect([send(undefined), send(2), send(undefined), send(3)]).toEqual([
    [1, undefined],
    [1, 2],
    [1, undefined],
    [1, 3],
  ]);
  expect([send(-1), send(4), send(4, 0), send(5, 0)]).toEqual([
    [2, undefined],
    [3, 4],
    [4, 4],
    [4, 5],
  ]);
});

test.each([
  ["providers", Array.from({ length: 65 }, (_, at) => providerWith(`p${at}`, 1))],
  ["models", [providerWith("p", 17)]],
])("a layout with too many %s is admitted as JSON is, and no plan is made for it", (_, providers) => {
  const clock = new FakeClock();
  const [json, packed] = [hubOf(clock), hubOf(clock)];
  const plan = vi.spyOn(SlotPlan, "of");
  const snapshot = { site: "eu", agentId: "a", seq: 1, intervalMs: 1000, providers };
  json.receive(jsonCodec.encode(snapshot));
  packed.receive(packedCodec.encode(snapshot));
  const state = packed.state();
  expect(state).toEqual(json.state());
  expect([state.refusals.length, plan.mock.calls.length]).toEqual([1, 0]);
  plan.mockRestore();
});

test("a signal that leaves the layout is not served from a column that another provider still uses", () => {
  const clock = new FakeClock();
  const hub = hubOf(clock);
  const load = { grid_provider_in_flight_requests: 3 };
  for (const [seq, signals] of [load, {}].entries()) {
    const providers = [
      { name: "p", signals },
      { name: "q", signals: load },
    ];
    hub.receive(packedCodec.encode({ site: "eu", agentId: "a", seq, intervalMs: 1000, providers }));
  }
  expect(hub.state().view.providers.map(({ signals }) => signals)).toEqual([{}, load]);
});

test("a signal that a layout lists twice is kept once, with its last value that is present", () => {
  const hub = hubOf(new FakeClock());
  const name = "grid_provider_in_flight_requests";
  const layout = deflateRawSync(
    JSON.stringify({ intervalMs: 1000, providers: [{ name: "p", signals: [name, name] }] }),
  );
  function send(seq, ...twice) {
    const values = Buffer.from(Float64Array.of(0, 0, ...twice).buffer);
    // By hand, since no packer lists a name twice: [1, "eu", "a", seq, null, layout, values].
    const head = Buffer.of(0x87, 1, 0x62, ...Buffer.from("eu"), 0x61, ...Buffer.from("a"), seq, 0xf6);
    hub.receive(
      Buffer.concat([head, Buffer.of(0x58, layout.length), layout, Buffer.of(0x58, values.length), values]),
    );
    return hub.state().view.providers[0].signals;
  }
  expect([send(1, 2, 3), send(2, 4, Number.NaN)]).toEqual([{ [name]: 3 }, { [name]: 4 }]);
});

function providerWith(name, modelCount) {
  const signals = { grid_model_requests_total: 1 };
  const models = Array.from({ length: modelCount }, (_, at) => ({ name: `m${at}`, signals }));
  return { name, signals: { grid_provider_ready: 1 }, models };
}
