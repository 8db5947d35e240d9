import { chmodSync, rmSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "@gridsig/runtime";
import { expect, test } from "vitest";
import { tempDir } from "../../../test/kit/index.ts";
import { findNatsServer } from "./binary.ts";

const server = (version = "2.10.0") => `#!/bin/sh\necho "nats-server: v${version}"\n`;

function machineWith(programs, platform = "linux") {
  const root = tempDir(programs);
  for (const path of Object.keys(programs)) chmodSync(join(root, path), 0o755);
  const env = { PATH: join(root, "bin"), XDG_CACHE_HOME: join(root, "cache") };
  const machine = { env, platform, sbin: join(root, "sbin") };
  const find = async (loopbackOnly = true) => (await findNatsServer({ loopbackOnly, machine })).path;
  return { root, env, find };
}

test("prefers the variable, then PATH, then sbin, then the cache", async () => {
  const places = ["named", "bin/nats-server", "sbin/nats-server", "cache/gridsig/nats-server"];
  const { root, env, find } = machineWith(Object.fromEntries(places.map((place) => [place, server()])));
  env.GRIDSIG_NATS_SERVER = join(root, "named");
  for (const place of places) {
    expect(await find()).toBe(join(root, place));
    rmSync(join(root, place));
    delete env.GRIDSIG_NATS_SERVER;
  }
});

test("a variable that names no program is an error, not a reason to look on", async () => {
  const { root, env, find } = machineWith({ "bin/nats-server": server() });
  env.GRIDSIG_NATS_SERVER = join(root, "bin");
  await expect(find()).rejects.toThrow(UsageError);
});

test("the unpacked copy does not serve beyond loopback", async () => {
  const { find } = machineWith({ "cache/gridsig/nats-server": server(), "bin/apt-get": "", "bin/dpkg": "" });
  await expect(find(false)).rejects.toThrow(/beyond loopback.*sudo apt-get install nats-server/);
});

test("without apt, it gives the platform's install command", async () => {
  await expect(machineWith({}, "darwin").find()).rejects.toThrow("brew install nats-server");
});

test("a failed download gives apt's reason and the install command", async () => {
  const { find } = machineWith({
    "bin/apt-get": "#!/bin/sh\necho 'E: no network' >&2; exit 100",
    "bin/dpkg": "",
  });
  await expect(find()).rejects.toThrow(/\(E: no network\).*sudo apt-get install nats-server/);
});

test.each([
  [server("2.9.9"), "needs 2.9.10 or later"],
  ["#!/bin/sh\necho hello", 'is no nats-server: its --version says "hello"'],
])("refuses a program that will not do (%#)", async (program, message) => {
  await expect(machineWith({ "bin/nats-server": program }).find()).rejects.toThrow(message);
});
