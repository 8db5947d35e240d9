import { expect, test } from "vitest";
import { bucketed, observed, pool, Timeline } from "../derive/testing/timeline.ts";

const signals = (body, options) => new Timeline({ sinceStart: true, ...options }).scrape(body).signals;
const averages = (running, queue, prefix = "llm_d_epp") =>
  `${prefix}_average_running_requests{name="chat"} ${running}\n${prefix}_average_queue_size{name="chat"} ${queue}`;
const inFlight = (producer, endpoint, value, priority = 0) =>
  `llm_d_epp_inflight_requests{producer_name="${producer}",endpoint_name="${endpoint}",priority="${priority}"} ${value}`;
const held = (name, value) => `llm_d_epp_flow_control_queue_size{inference_pool="${name}"} ${value}`;
const errors = (code, value) => `llm_d_epp_request_error_total{error_code="${code}"} ${value}`;

test("in flight takes each endpoint's largest producer, plus the pool's own queue", () => {
  const rows = [
    inFlight("x", "a", 6),
    inFlight("x", "a", 3, 1),
    inFlight("x", "a", -4, 2),
    inFlight("y", "a", 7),
    inFlight("y", "b", 8),
  ];
  expect(
    signals(pool(2, averages(5.5, 1), ...rows, held("chat", 3), held("other", 40)), { maxRunning: 16 }),
  ).toEqual({
    grid_provider_ready: 1,
    grid_provider_ready_endpoints: 2,
    grid_provider_running_requests: 11,
    grid_provider_waiting_requests: 5,
    grid_provider_in_flight_requests: 20,
    grid_provider_capacity_requests: 32,
    grid_provider_saturation_ratio: 0.625,
    llm_d_epp_ready_endpoints: 2,
    llm_d_epp_average_running_requests: 5.5,
    llm_d_epp_average_queue_size: 1,
    llm_d_epp_flow_control_queue_size: 3,
  });
});

test("the averages win when larger, and old names are relayed but never added", () => {
  const old = ['inference_pool_ready_pods{name="chat"} 3', averages(30, 4.5, "inference_pool")];
  expect(signals(pool(3, averages(30, 4.5), ...old, inFlight("x", "a", 0), held("chat", 12)))).toMatchObject({
    grid_provider_ready_endpoints: 3,
    grid_provider_in_flight_requests: 115.5,
    inference_pool_ready_pods: 3,
  });
});

test("a queue alone gives no figure for in flight", () => {
  expect(signals(pool(1, held("chat", 3))).grid_provider_in_flight_requests).toBeUndefined();
});

test("an empty pool's frozen averages are left out", () => {
  const body = pool(0, averages(50, 12), 'llm_d_epp_average_kv_cache_utilization{name="chat"} 0.8');
  expect(signals(body, { maxRunning: 8 })).toEqual({
    grid_provider_ready_endpoints: 0,
    llm_d_epp_ready_endpoints: 0,
  });
});

test("the prefix of unreleased builds is read", () => {
  expect(signals('llm_d_router_epp_ready_endpoints{name="p"} 2').llm_d_epp_ready_endpoints).toBe(2);
});

test("several pools need a choice, and then give only what names a pool", () => {
  const body = pool(
    2,
    'llm_d_epp_ready_endpoints{name="code"} 5',
    averages(1, 0),
    inFlight("x", "a", 99),
    'llm_d_epp_request_total{model_name="m"} 50',
  );
  expect(new Timeline().scrape(body)).toMatchObject({
    reason: "NoLivenessCheck",
    message: expect.stringContaining('"chat", "code"'),
  });
  const chosen = new Timeline({ sinceStart: true, pool: "chat" }).scrape(body);
  expect(chosen).toMatchObject({ models: [], signals: { grid_provider_in_flight_requests: 2 } });
  expect(chosen.signals.grid_provider_error_ratio).toBeUndefined();
});

test("replicas of a picker share the pool and add their own requests", () => {
  const body = pool(2, averages(1, 0), inFlight("x", "a", 4), held("chat", 1));
  expect(new Timeline({}, 2).scrape(body, body).signals).toMatchObject({
    grid_provider_ready_endpoints: 2,
    grid_provider_running_requests: 2,
    grid_provider_in_flight_requests: 10,
  });
});

test("quantiles come from streamed requests only", () => {
  const name = "llm_d_epp_request_ttft_seconds";
  const streamed = bucketed(name, { 0.1: 10, 0.25: 30, 0.5: 70, 1: 78, "+Inf": 80 }, 'streaming="true"');
  expect(
    signals(pool(1, streamed, bucketed(name, { 1: 0, "+Inf": 500 }, 'streaming="false"'))),
  ).toMatchObject({
    grid_provider_ttft_p50_seconds: 0.3125,
    grid_provider_ttft_p90_seconds: 0.625,
  });
});

test.each([
  [19, undefined],
  [20, 0.25],
])("TPOT over %i requests is %s", (count, tpot) => {
  expect(
    signals(pool(1, observed("llm_d_epp_request_streaming_tpot_seconds", 5, count)))
      .grid_provider_tpot_seconds,
  ).toBe(tpot);
});

test.each([
  [
    "the client's faults are no failures",
    ["llm_d_epp_request_total 25", errors("ModelServerError", 2), errors("BadRequest", 11)],
    0.08,
  ],
  ["rejections join the denominator", ["llm_d_epp_request_total 15", errors("ResourceExhausted", 5)], 0.25],
  [
    "a failure with no code does not",
    ["llm_d_epp_request_total 20", "llm_d_epp_request_error_total 5"],
    0.25,
  ],
  ["a pool that rejects everything reads 1", [errors("ResourceExhausted", 500)], 1],
  ["it stops at 1", ["llm_d_epp_request_total 20", errors("ModelServerError", 30)], 1],
  ["no error series is 0", ["llm_d_epp_request_total 20"], 0],
  ["it needs 20 requests", ["llm_d_epp_request_total 19"], undefined],
])("error ratio: %s", (_, lines, ratio) => {
  expect(signals(pool(1, ...lines)).grid_provider_error_ratio).toBe(ratio);
});

test.each([
  ["leaves out queueing and cache hits", 12, 30_000, expect.closeTo(0.0005, 9)],
  ["needs time beyond the queueing", 54, 0, undefined],
  ["needs a token that missed the cache", 12, 99_990, undefined],
])("prefill %s", (_, heldSeconds, cached, expected) => {
  const body = pool(
    1,
    observed("llm_d_epp_request_ttft_seconds", 36, 40),
    observed("llm_d_epp_flow_control_request_queue_duration_seconds", heldSeconds, 60),
    observed("llm_d_epp_request_input_tokens", 100_000, 50),
    observed("llm_d_epp_request_cached_tokens", cached, 10),
  );
  expect(signals(body).grid_provider_prefill_seconds_per_token).toEqual(expected);
});

test("requests count under the model that served them", () => {
  const body = pool(1, 'llm_d_epp_request_total{model_name="asked",target_model_name="served"} 2');
  expect(new Timeline({ sinceStart: true }).scrape(body).models).toEqual([
    { name: "served", signals: { grid_model_requests_total: 2 } },
  ]);
});
