import { printable } from "@gridsig/contract";
import { type HubSettings, loadHubSettings } from "@gridsig/hub/settings";
import {
  decodeText,
  type Environment,
  formatDuration,
  formatHostPort,
  parseSettingsFile,
  readSmallFile,
  redact,
  UsageError,
} from "@gridsig/runtime";
import { type AgentFlags, type AgentSettings, loadAgentSettings } from "@gridsig/site-agent/settings";
import { checkSnapshot } from "./check-snapshot.ts";
import { isSnapshot, settingsKind } from "./file-kind.ts";
import { count, type Verdict } from "./verdict.ts";

/** Bad settings are thrown, as they are at start. */
export function checkFile(path: string, flags: AgentFlags, env: Environment = process.env): Verdict {
  const bytes = readSmallFile(path);
  if (isSnapshot(bytes)) return checkSnapshot(bytes, printable(path), flags.site?.toString());

  const file = parseSettingsFile(decodeText(bytes, path), path);
  if (Object.keys(file.data).length === 0)
    throw new UsageError(`${printable(path)}: the file holds no settings`);
  const lines =
    settingsKind(file.data) === "agent"
      ? [`${path}: valid settings for an agent`, ...describeAgent(loadAgentSettings(flags, env, file))]
      : [`${path}: valid settings for a hub`, ...describeHub(loadHubSettings(flags, env, file))];
  return { passed: true, lines: lines.map(printable) };
}

function describeAgent({ site, listen, intervalMs, nats, providers }: AgentSettings): string[] {
  const broker = nats && `${nats.servers.join(", ")}, every ${formatDuration(intervalMs)}`;
  return [
    row("site", site),
    row("listen", formatHostPort(listen)),
    row("broker", broker ?? "none, so it scrapes only when it is read"),
    ...providers.map(({ name, metrics, discover, engine, maxRunning, baseUrl, models }) => {
      const details = [
        `engine ${engine}`,
        maxRunning && `maxRunning ${maxRunning}`,
        baseUrl && `baseUrl ${baseUrl}`,
        models && count(models.length, "model"),
      ];
      const found =
        discover &&
        ("dns" in discover ? `each address of ${redact(discover.dns)}` : `the targets in ${discover.file}`);
      return row(
        "provider",
        `${name} at ${found ?? metrics.map(redact).join(", ")} (${details.filter(Boolean).join(", ")})`,
      );
    }),
  ];
}

function describeHub({ listen, nats, brokerListen, maxSites }: HubSettings): string[] {
  return [
    row("listen", formatHostPort(listen)),
    row("broker", nats?.servers.join(", ") ?? `its own, on ${formatHostPort(brokerListen)}`),
    row("maxSites", String(maxSites)),
  ];
}

function row(label: string, value: string): string {
  return `  ${label.padEnd(9)} ${value}`;
}
