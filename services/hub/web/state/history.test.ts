import { expect, test } from "vitest";
import { History, historySeconds } from "./history.ts";

const signal = "grid_provider_in_flight_requests";
const fleet = (value) => [{ name: "eu", providers: [{ name: "chat", signals: { [signal]: value } }] }];

test("an unknown value and a missed second are gaps, and zero is not", () => {
  const history = new History();
  for (let second = 0; second < 100; second++) history.record(fleet(9), second);
  history.record(fleet(0), 100);
  history.record(fleet(undefined), 101);
  history.record(fleet(5), 101);
  history.record(fleet(3), 103);
  const series = history.series("eu/chat", signal);
  expect(series).toHaveLength(historySeconds);
  expect(series.slice(-5)).toEqual([9, 0, null, null, 3]);
});

test("nothing outlasts a long sleep, or its provider", () => {
  const history = new History();
  const known = () => history.series("eu/chat", signal).filter((value) => value !== null);
  history.record(fleet(1), 5);
  history.record(fleet(2), 1e9);
  expect(known()).toEqual([2]);
  history.record([], 1e9 + 1);
  expect(known()).toEqual([]);
});
