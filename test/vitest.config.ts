import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

/** Long scenarios of many processes, left out of `npm test` to keep it short. */
const scenarios = ["drains", "enrolment", "several-hubs", "trouble", "two-hubs"].map(
  (name) => `e2e/${name}.test.ts`,
);

export default defineConfig({
  test: {
    setupFiles: ["kit/setup.ts"],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000 } },
    // These tests mostly wait, but each runs several processes.
    maxWorkers: Math.min(availableParallelism() + 1, 4),
    projects: [
      // Needs only Node and the broker.
      { extends: true, test: { name: "e2e", include: ["e2e/**/*.test.ts"], exclude: scenarios } },
      { extends: true, test: { name: "scenarios", include: scenarios } },
      // Needs the programs that .ci/run installs.
      {
        extends: true,
        test: { name: "full", include: ["full/**/*.test.ts"], maxWorkers: 3, sequence: { groupOrder: 1 } },
      },
      // Waits out real outages, which can be done side by side. It asserts bounds, so nothing heavy runs beside it.
      {
        extends: true,
        test: {
          name: "faults",
          include: ["faults/**/*.test.ts"],
          maxWorkers: 4,
          sequence: { groupOrder: 2 },
        },
      },
    ],
  },
});
