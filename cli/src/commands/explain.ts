import { Command } from "commander";
import { askingHub, type HubFlags } from "../ask/options.ts";
import { examples } from "../options.ts";

export function explainCommand(): Command {
  const command = new Command("explain")
    .summary("say why a provider is not getting traffic")
    .description(
      "Name the hop that keeps traffic from a provider (engine, scrape, link, admission, expiry or ranking), " +
        "since when, and what to do. Exits 0 whatever the verdict, and 1 if the hub knows no such provider.",
    )
    .argument("<site/provider>", "as gridsig status lists it");
  return askingHub(command)
    .addHelpText("after", examples("gridsig explain eu-west/chat"))
    .action(async (target: string, flags: HubFlags) => {
      const { withHub } = await import("../ask/hub.ts");
      const { showExplanation } = await import("../ask/explain.ts");
      await withHub(flags, (hub) => showExplanation(hub, target, flags));
    });
}
