import type { HubFlags } from "@gridsig/hub/settings";
import { Command } from "commander";
import { holdEarlyReload } from "../early-reload.ts";
import {
  brokerListenOption,
  configOption,
  examples,
  insecureOption,
  listenOption,
  loggerFor,
  natsOption,
  tokenFileOption,
} from "../options.ts";
import { keepSteadyHeapSmall } from "../small-heap.ts";

export function hubCommand(): Command {
  return new Command("hub")
    .summary("admit the signals of all sites, and serve them")
    .description(
      "Admit the signals of all sites, and serve them. With no --nats, it runs a broker of its own.",
    )
    .addOption(configOption())
    .addOption(natsOption())
    .option(
      "--state <dir>",
      "where to keep the CA and the enrolled sites; the broker then requires TLS and a key",
    )
    .addOption(brokerListenOption())
    .option("--broker-websocket-listen <host:port>", "where that broker listens for wss://")
    .option("--advertise <host>", "the name or address by which sites reach that broker")
    .option("--encoding <json|packed>", "what to ask agents to send; both are always taken (default: json)")
    .addOption(listenOption("127.0.0.1:8470"))
    .addOption(tokenFileOption())
    .addOption(insecureOption())
    .addHelpText(
      "after",
      examples(
        "gridsig hub",
        "gridsig hub --state ./hub --broker-listen 0.0.0.0:4222 --advertise hub.example",
        "gridsig hub --nats nats://127.0.0.1:4222",
      ),
    )
    .action(runHub);
}

async function runHub(flags: HubFlags, command: Command): Promise<void> {
  const passOnEarlyReload = holdEarlyReload();
  // A snapshot is garbage as soon as it is admitted, so a small young generation costs little CPU.
  keepSteadyHeapSmall();
  const { runUntilSignalled } = await import("@gridsig/runtime");
  const { settingsPath, watchSettings } = await import("@gridsig/settings");
  const { loadHubSettings } = await import("@gridsig/hub/settings");
  const load = (): ReturnType<typeof loadHubSettings> => loadHubSettings(flags);
  const settings = load();
  const { startHub } = await import("@gridsig/hub");
  const log = loggerFor(command);
  await runUntilSignalled(log, async (own) => {
    const hub = own(await startHub({ settings, log }));
    own(watchSettings({ file: settingsPath(flags), current: settings, load, apply: hub.reload, log }));
    passOnEarlyReload();
  });
}
