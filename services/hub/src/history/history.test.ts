import { Fleet } from "@gridsig/fleet";
import { FakeClock } from "@gridsig/runtime/testing";
import { describe, expect, test } from "vitest";
import { policyOf } from "../policy.ts";
import { Excerpt } from "./excerpt.ts";
import { History, historyBudgetBytes } from "./history.ts";

const minute = 60_000;
const provider = (name, inFlight, rest = {}) => ({
  name,
  ageMs: 0,
  draining: false,
  reason: "Ready",
  message: "",
  signals: { grid_provider_ready: 1, grid_provider_in_flight_requests: inFlight },
  models: [{ name: "x", signals: {} }],
  ...rest,
});
const down = { reason: "ScrapeFailed", signals: { grid_provider_ready: 0 } };
const many = (count, inFlight = 1, prefix = "p") =>
  Array.from({ length: count }, (_, index) => provider(`${prefix}${index}`, inFlight));

function setUp(budgetBytes) {
  const clock = new FakeClock();
  const broker = { mayBlame: true };
  const fleet = new Fleet(clock, broker);
  const history = new History(fleet, budgetBytes);
  const send = (providers, site = "eu", intervalMs = 1000) => fleet.apply(site, { intervalMs, providers });
  const read = (only = {}) => {
    const excerpt = new Excerpt(history, only);
    const providers = excerpt.sites().flatMap((site) =>
      [...excerpt.providersAt(site)].filter(Boolean).map(({ name, gone, series }) => ({
        name: `${site}/${name}`,
        gone,
        ready: series.grid_provider_ready,
        inFlight: series.grid_provider_in_flight_requests,
      })),
    );
    return { stepSeconds: excerpt.stepMs / 1000, start: excerpt.start, providers, ...providers[0] };
  };
  return {
    clock,
    broker,
    fleet,
    history,
    send,
    read,
    names: (only) => read(only).providers.map(({ name }) => name),
    /** A snapshot now, and then a second passes, so many times. */
    run(seconds, ...providers) {
      for (let second = 0; second < seconds; second++) {
        send(providers);
        clock.advance(1000);
      }
    },
  };
}

describe("a step", () => {
  test("keeps its highest load and its worst readiness, up to its last millisecond", () => {
    const { clock, send, run, read } = setUp();
    run(3, provider("a", 2));
    run(1, provider("a", 40));
    run(5, provider("a", 0));
    clock.advance(999);
    send([provider("a", 0, down)]);
    clock.advance(1);
    run(9, provider("a", 0));
    expect(read()).toMatchObject({ stepSeconds: 10, ready: [0, 1], inFlight: [40, 0] });
  });

  test("is forgotten after an hour, and its slot does not show through", () => {
    const { clock, run, read } = setUp();
    run(10, provider("a", 99));
    run(3599, provider("a", 1));
    expect(read().inFlight).toEqual([99, ...Array(360).fill(1)]);
    run(60, provider("a", 1));
    expect(read().inFlight).toEqual(Array(361).fill(1));
    clock.advance(61 * minute);
    expect(new Set(read().inFlight)).toEqual(new Set([null]));
  });

  test("keeps its place when the wall clock jumps, and is stamped by the new time", () => {
    const { clock, run, read } = setUp();
    run(10, provider("a", 1));
    clock.stepWall(-30 * minute);
    run(5, provider("a", 2));
    expect(read()).toMatchObject({ start: "2025-12-31T23:30:00Z", inFlight: [1, 2] });
    expect(read({ since: Date.parse("2025-12-31T23:30:10Z") }).inFlight).toEqual([2]);
  });
});

describe("a gap", () => {
  test("is left by silence, while it lasts and after it", () => {
    const { clock, run, read } = setUp();
    run(12, provider("a", 5));
    clock.advance(4000);
    expect(read().ready).toEqual([1, 1]);
    clock.advance(1);
    expect(read().ready).toEqual([1, null]);
    clock.advance(19_000);
    run(14, provider("a", 7));
    expect(read()).toMatchObject({ ready: [1, null, null, null, 1], inFlight: [5, 5, null, 7, 7] });
  });

  test("shows a silence inside one step, but does not hide an outage", () => {
    const { clock, run, read } = setUp();
    run(1, provider("a", 5), provider("b", 0, down));
    clock.advance(6000);
    run(1, provider("a", 5), provider("b", 1));
    expect(read().providers.map(({ ready }) => ready)).toEqual([[null], [0]]);
  });

  test("is left by a reading that has expired, and by a snapshot that came too late", () => {
    const { clock, fleet, run, read } = setUp();
    run(10, provider("a", 5, { ageMs: 5000 }));
    run(10, provider("a", 6, { ageMs: 5001 }));
    clock.advance(5000);
    fleet.apply("eu", { intervalMs: 1000, providers: [provider("a", 7)] }, 5001);
    expect(read()).toMatchObject({ ready: [1, null, null], inFlight: [5, null, null] });
  });

  test("is left only for those of a site's providers whose readings have expired", () => {
    const { send, read } = setUp();
    const ages = [5001, 0, 0, 5001, 5001, 0];
    send(ages.map((ageMs, index) => provider(`p${index}`, index, { ageMs })));
    expect(read().providers.map(({ inFlight }) => inFlight[0])).toEqual([null, 1, 2, null, null, 5]);
  });

  test("is left by a hub that was frozen", () => {
    const { clock, run, read } = setUp();
    run(2, provider("a", 5));
    clock.freeze(28_000);
    clock.advance(0);
    run(1, provider("a", 6));
    expect(read().inFlight).toEqual([5, null, null, 6]);
  });

  test("is not left between the snapshots of a slow site, until it is overdue or the hub is deaf", () => {
    const { clock, broker, send, read } = setUp();
    clock.advance(1000);
    send([provider("a", 5)], "eu", 15_000);
    clock.advance(60_000);
    send([provider("a", 6)], "eu", 15_000);
    broker.mayBlame = false;
    clock.advance(20_000);
    expect(read().inFlight).toEqual([5, 5, 5, 5, 5, null, 6, null, null]);
  });
});

describe("a provider that has gone", () => {
  test("can be looked at, and has its past again when it returns in another place", () => {
    const { run, read } = setUp();
    run(10, provider("a", 1), provider("b", 2));
    run(9, provider("b", 3));
    expect(read().providers).toMatchObject([
      { name: "eu/a", gone: true, inFlight: [1, null] },
      { name: "eu/b", gone: false, inFlight: [2, 3] },
    ]);
    run(1, provider("b", 3));
    run(1, provider("b", 4), provider("a", 5));
    expect(read().providers).toMatchObject([
      { gone: false, inFlight: [1, null, 5] },
      { gone: false, inFlight: [2, 3, 4] },
    ]);
  });

  test("is found by its model and alias after its site has gone too, and costs nothing after an hour", () => {
    const { clock, fleet, history, run, names } = setUp();
    fleet.policy = policyOf({ models: { llama: ["x"] } });
    run(10, provider("a", 1), provider("b", 1, { models: [] }));
    fleet.remove("eu");
    clock.advance(59 * minute);
    expect([names({ model: ["llama"] }), names({ model: ["x"] })]).toEqual([["eu/a"], ["eu/a"]]);
    expect(names({ since: clock.wall() - minute })).toEqual([]);
    clock.advance(2 * minute);
    expect(history.tracks.bytes).toBe(0);
  });

  test("is not pushed out by another site's churn, which grows neither the memory nor the step", () => {
    const { history, send, read } = setUp();
    send([provider("a", 1)], "calm");
    send([], "calm");
    const bytes = Array.from({ length: 50 }, (_, round) => {
      send(many(64, 1, `round${1000 + round}-`));
      return history.tracks.bytes;
    });
    expect(new Set(bytes.slice(1)).size).toBe(1);
    expect(read({ site: ["calm"] })).toMatchObject({ stepSeconds: 10, gone: true, inFlight: [1] });
  });

  test("is forgotten, oldest first, when sites come and go beyond the budget", () => {
    const { fleet, history, send, names } = setUp(800_000);
    for (let site = 100; site < 400; site++) {
      send([provider("a", 1)], `s${site}`);
      fleet.remove(`s${site}`);
    }
    expect(history.tracks.bytes).toBeLessThanOrEqual(100_000);
    expect(names().at(-1)).toBe("s399/a");
    expect(names()).not.toContain("s100/a");
  });
});

describe("the budget", () => {
  test("is taken only as providers appear, and snapshots take no more", () => {
    const { history, send, run } = setUp();
    expect(history.tracks.bytes).toBe(0);
    send([provider("a", 1)]);
    const { ring } = history.tracks.get("eu");
    run(100, provider("a", 2));
    expect(history.tracks.get("eu").ring).toBe(ring);
    expect(history.tracks.bytes).toBeLessThan(6000);
  });

  test("makes a growing fleet's steps longer, keeping peaks and outages, and a shrunken one's short again", () => {
    const { clock, fleet, history, send, run, read } = setUp(200_000);
    run(10, provider("a", 9));
    run(10, provider("a", 1));
    run(10, provider("a", 0, down));
    run(9, provider("a", 2));
    send(many(40), "us");
    expect(read()).toMatchObject({ stepSeconds: 20, ready: [1, 0], inFlight: [9, 2] });

    fleet.remove("us");
    run(11, provider("a", 3));
    run(9, provider("a", 4));
    expect(read()).toMatchObject({ stepSeconds: 20, inFlight: [9, 3, 4] });
    run(11, provider("a", 5));
    run(1, provider("a", 6));
    expect(read({ since: clock.wall() - 11_000 })).toMatchObject({ stepSeconds: 10, inFlight: [5, 6] });
    clock.advance(60 * minute);
    expect(read().stepSeconds).toBe(10);
    expect(history.tracks.bytes).toBeLessThan(6000);
  });

  test("breaks off a read that the steps have outgrown", () => {
    const { history, send } = setUp(200_000);
    send(many(2));
    const providers = new Excerpt(history, {}).providersAt("eu");
    providers.next();
    send(many(40), "us");
    expect(() => providers.next()).toThrow("grew coarser");
  });

  test("leaves only gaps for a site that fits at no step", () => {
    const { history, send, read } = setUp(4000);
    send(many(40), "a");
    send(many(40), "b");
    expect(read({ provider: ["p0"] }).providers.map(({ inFlight }) => inFlight)).toEqual([[1], [null]]);
    expect(history.tracks.bytes).toBeLessThanOrEqual(4000);
  });

  test("holds at every size up to 10,000 sites of 64, with the steps that the manual gives", () => {
    const { history, send, read } = setUp();
    const providers = many(64, 7);
    const steps = {};
    let most = 0;
    for (let sites = 1; sites <= 10_000; sites++) {
      send(providers, `s${sites}`);
      most = Math.max(most, history.tracks.bytes);
      steps[sites] = history.tracks.stepMs / 1000;
    }
    expect(most).toBeLessThanOrEqual(historyBudgetBytes);
    expect(steps).toMatchObject({ 100: 10, 300: 20, 900: 60, 1000: 120, 5000: 600, 10000: 1200 });
    expect(read({ site: ["s1", "s10000"], provider: ["p63"] }).providers).toMatchObject([
      { inFlight: [7] },
      { inFlight: [7] },
    ]);
  }, 60_000);
});
