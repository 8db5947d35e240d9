// Runs turbo's tasks with its telemetry off, and with Node's version in every cache key (see turbo.json).
import { spawnSync } from "node:child_process";
import { createRequire } from "node:module";

const turbo = createRequire(import.meta.url).resolve("turbo/bin/turbo");
const { status } = spawnSync(process.execPath, [turbo, "run", ...process.argv.slice(2)], {
  stdio: "inherit",
  env: { ...process.env, TURBO_TELEMETRY_DISABLED: "1", TASK_NODE_VERSION: process.version },
});
process.exit(status ?? 1);
