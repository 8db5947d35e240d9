import { limits, modelSignalNames } from "@gridsig/contract";
import { recordingLogger } from "@gridsig/runtime/testing";
import { expect, it } from "vitest";
import { SelfAdmission } from "./self-admission.ts";

it("leaves out what a hub would refuse, and logs only when that changes", () => {
  const { log, lines } = recordingLogger();
  const admission = new SelfAdmission(log);
  const kept = [0.5, 1.5, Number.NaN, 0.5].map(
    (ratio) =>
      admission.keep([
        { name: "chat", signals: { grid_provider_ready: 1, grid_provider_error_ratio: ratio } },
      ])[0]?.signals,
  );
  expect(kept[1]).toEqual({ grid_provider_ready: 1 });
  expect(kept[3]).toEqual({ grid_provider_ready: 1, grid_provider_error_ratio: 0.5 });
  expect(lines).toMatchObject([
    { level: "warn", refused: [{ reason: "value", count: 1 }] },
    { level: "info" },
  ]);
});

it("gives up the largest providers' model counters rather than the whole snapshot", () => {
  const { log, lines } = recordingLogger();
  const signals = Object.fromEntries(modelSignalNames.map((name) => [name, 1e12 / 3]));
  const providers = Array.from({ length: 64 }, (_, index) => ({
    name: `p${index}`,
    signals: { grid_provider_ready: 1 },
    models: Array.from({ length: 16 }, (_, model) => ({
      name: `${model}`.padEnd(index ? 256 : 4, '"'),
      signals,
    })),
  }));
  const kept = new SelfAdmission(log).keep(providers);
  expect(Buffer.byteLength(JSON.stringify(kept))).toBeLessThan(limits.snapshotBytes);
  expect(kept.map(({ signals, models }) => [signals.grid_provider_ready, models.length])).toEqual(
    providers.map(() => [1, 16]),
  );
  expect(kept[0]?.models[0]?.signals).toEqual(signals);
  expect(lines).toMatchObject([{ level: "warn" }]);
});
