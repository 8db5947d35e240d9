import { expect, test } from "vitest";
import { loadSimulatorSettings } from "./settings.ts";

test("flags become numbers, milliseconds and lists", () => {
  expect(loadSimulatorSettings({ model: ["a,b", "c"], prefillMs: ".5", loadTime: "2s" })).toEqual({
    listen: { host: "127.0.0.1", port: 8000 },
    model: ["a", "b", "c"],
    prefillMs: 0.5,
    loadTime: 2000,
  });
});

test("listening beyond loopback must be asked for", () => {
  expect(() => loadSimulatorSettings({ listen: "0.0.0.0:0" })).toThrow(/--api-key-file or --insecure/);
  expect(loadSimulatorSettings({ listen: "0.0.0.0:0", insecure: true }).listen.host).toBe("0.0.0.0");
});
