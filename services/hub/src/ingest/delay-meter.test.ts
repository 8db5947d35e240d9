import { expect, test } from "vitest";
import { DelayMeter } from "./delay-meter.ts";

test("a wait that is the hub's own stays in the age, however long it is the same", () => {
  const meter = new DelayMeter();
  expect(meter.measure({ at: 5000, stallMs: 0 }, 0, 1000)).toBe(0);
  const delays = Array.from({ length: 600 }, (_, second) => {
    const uptimeMs = 1000 * (second + 1);
    return meter.measure({ at: 5000 + uptimeMs + 200, stallMs: 250 }, uptimeMs, 1000);
  });
  expect(new Set(delays)).toEqual(new Set([200]));
});
