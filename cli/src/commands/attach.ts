import { Command, Option } from "commander";
import type { AttachFlags } from "../attach/attach.ts";
import { collect, examples, siteOption } from "../options.ts";

export function attachCommand(): Command {
  return new Command("attach")
    .summary("find the providers of a running stack, and write an agent's settings")
    .description(
      "Find the providers on the hosts that you list, or else in a Kubernetes context, and write an agent's " +
        "settings or Helm values. It only reads. What it found and skipped goes to standard error.",
    )
    .argument("[host...]", "HOST for the usual ports, or HOST:PORT, or a metrics URL")
    .option("--context <name>", "the kubeconfig's context; needed if there are several")
    .option("-n, --namespace <name>", "look only here; may repeat (default: all)", collect)
    .option("--direct", "probe pods at their own addresses, not through the API server")
    .option("--token-file <host:port=file>", "a bearer token for that address alone; may repeat", collect)
    .addOption(siteOption("the context's, or local"))
    .addOption(
      new Option("--format <format>", "what to write (default: values for a cluster, else settings)").choices(
        ["settings", "values"],
      ),
    )
    .option("--timeout <duration>", "how long one request of a probe may take (default: 3s)")
    .option("-o, --out <file>", "write here, not to standard output")
    .option("--force", "replace the file if it exists")
    .addHelpText(
      "after",
      examples(
        "gridsig attach gpu-1 gpu-2:8001 --site lab --out agent.yaml",
        "gridsig attach --context prod --namespace llm --out values.yaml",
      ),
    )
    .action(async (hosts: string[], flags: AttachFlags) => {
      const { attach } = await import("../attach/attach.ts");
      await attach(hosts, flags);
    });
}
