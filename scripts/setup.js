// Installs the dependencies when they are missing or older than the lock file.
// Plain JavaScript, since it runs before anything is installed.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

const root = new URL("..", import.meta.url);

function packagesOf(lockFile) {
  const file = new URL(lockFile, root);
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")).packages : {};
}

function isInstalled() {
  const installed = packagesOf("node_modules/.package-lock.json");
  return Object.entries(packagesOf("package-lock.json")).every(
    ([path, { version, optional, devOptional }]) =>
      !path.includes("node_modules/") ||
      (path in installed ? installed[path].version === version : optional || devOptional),
  );
}

const [major, minor] = process.versions.node.split(".").map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  console.error(`gridsig needs Node 20.19 or later, and this is ${process.version}`);
  process.exit(1);
}

if (!isInstalled()) {
  console.error("Installing dependencies…");
  // No dependency needs its install script, and ours would build, which the caller does if it needs to.
  const install = "npm install --no-save --include=dev --global=false --dry-run=false --ignore-scripts";
  const { status } = spawnSync(`${install} --no-audit --no-fund --loglevel=error`, {
    cwd: fileURLToPath(root),
    shell: true,
    stdio: ["ignore", 2, 2],
  });
  process.exit(status ?? 1);
}
