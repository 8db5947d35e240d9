import type { AgentFlags } from "@gridsig/site-agent/settings";
import { Command } from "commander";
import { holdEarlyReload } from "../early-reload.ts";
import {
  configOption,
  examples,
  insecureOption,
  intervalOption,
  listenOption,
  loggerFor,
  natsOption,
  providerOption,
  siteOption,
  tokenFileOption,
} from "../options.ts";
import { compileCheaply, keepBurstyHeapSmall } from "../small-heap.ts";

export function agentCommand(): Command {
  return new Command("agent")
    .summary("scrape a site's providers and publish their signals")
    .description(
      "Scrape a site's providers and publish their signals to NATS. The agent also serves them itself, " +
        "at /v1/signals and /metrics, with or without a broker.",
    )
    .addOption(configOption())
    .addOption(siteOption())
    .addOption(natsOption())
    .option("--join <file>", "a join file from `gridsig sites add`: the site's name, broker and key")
    .addOption(providerOption())
    .addOption(intervalOption())
    .addOption(listenOption("127.0.0.1:8471"))
    .addOption(tokenFileOption())
    .addOption(insecureOption())
    .addHelpText(
      "after",
      examples(
        "gridsig agent --site eu-west --nats nats://127.0.0.1:4222 --provider chat=localhost:8000,maxRunning=32",
        "gridsig agent --join eu-west.join --provider chat=localhost:8000",
        "gridsig agent --config agent.yaml",
      ),
    )
    .action(runAgent);
}

async function runAgent(flags: AgentFlags, command: Command): Promise<void> {
  const passOnEarlyReload = holdEarlyReload();
  keepBurstyHeapSmall();
  compileCheaply();
  const { runUntilSignalled } = await import("@gridsig/runtime");
  const { settingsPath, watchSettings } = await import("@gridsig/settings");
  const { loadAgentSettings } = await import("@gridsig/site-agent/settings");
  const settings = loadAgentSettings(flags);
  const log = loggerFor(command);
  await runUntilSignalled(log, async (own) => {
    const { startAgent } = await import("@gridsig/site-agent");
    const agent = own(await startAgent({ settings, log }));
    own(
      watchSettings({
        file: settingsPath(flags),
        current: settings,
        load: () => loadAgentSettings(flags),
        apply: agent.reload,
        log,
      }),
    );
    passOnEarlyReload();
  });
}
