import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { brokerConfig, findNatsServer, launchServer, renderConfig } from "@gridsig/broker";
import { expect, test } from "vitest";
import { connectPublisher, onCleanup, requireProgram, tempDir, tempFile } from "../kit/index.ts";

test("with no nats-server installed, two callers at once unpack Debian's, and it serves", async () => {
  const cache = tempDir();
  // Debian keeps apt in /usr/bin, and the server in /usr/sbin.
  const env = {
    ...process.env,
    PATH: dirname(requireProgram("apt-get")),
    XDG_CACHE_HOME: cache,
    GRIDSIG_NATS_SERVER: "",
  };
  const find = () =>
    findNatsServer({ loopbackOnly: true, machine: { env, platform: "linux", sbin: tempDir() } });

  const found = await Promise.all([find(), find()]);

  const binary = join(cache, "gridsig/nats-server");
  expect(found.map(({ path }) => path)).toEqual([binary, binary]);
  expect(readdirSync(join(cache, "gridsig"))).toEqual(["nats-server"]);
  const configFile = tempFile("nats.conf", renderConfig(brokerConfig({ host: "127.0.0.1", port: 0 })));
  const server = await launchServer({ binary, configFile });
  onCleanup(server.stop);
  const { connection } = await connectPublisher(`nats://127.0.0.1:${server.port}`);
  expect(connection.info.version).toBe(found[0].version);
});
