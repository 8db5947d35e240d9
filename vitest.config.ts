import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

// Every workspace's `vitest run` finds this file. Time limits are for a loaded machine; they assert nothing.
export default defineConfig({
  test: {
    setupFiles: [fileURLToPath(new URL("test/kit/setup.ts", import.meta.url))],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 30_000 } },
  },
});
