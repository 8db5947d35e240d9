import { X509Certificate } from "node:crypto";
import { printable } from "@gridsig/contract";
import { type HubSettings, loadHubSettings } from "@gridsig/hub/settings";
import {
  decodeText,
  type Environment,
  formatDuration,
  formatHostPort,
  loginMethods,
  type NatsSettings,
  parseSettingsFile,
  readSmallFile,
  redact,
  UsageError,
} from "@gridsig/runtime";
import { parseJoinFile } from "@gridsig/runtime/join-file";
import { type AgentFlags, type AgentSettings, loadAgentSettings } from "@gridsig/site-agent/settings";
import { fromSeed } from "@nats-io/nkeys";
import { checkSnapshot } from "./check-snapshot.ts";
import { isJoinFile, isSnapshot, settingsKind } from "./file-kind.ts";
import { count, type Verdict } from "./verdict.ts";

/** Bad settings are thrown, as they are at start. */
export function checkFile(path: string, flags: AgentFlags, env: Environment = process.env): Verdict {
  const bytes = readSmallFile(path);
  if (isJoinFile(bytes))
    return { passed: true, lines: describeJoinFile(decodeText(bytes, path), path).map(printable) };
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
    ...describeLogin(nats),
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
    ...describeLogin(nats),
    row("maxSites", String(maxSites)),
  ];
}

/** Names the method, never its value. */
function describeLogin(nats: NatsSettings | undefined): string[] {
  const method = (["joinFile", ...loginMethods] as const).find((method) => nats?.[method] !== undefined);
  return method ? [row("log-in", `by ${method}`)] : [];
}

function describeJoinFile(text: string, path: string): string[] {
  const { site, servers, ca, seed } = parseJoinFile(text, path);
  const { fingerprint256, validTo } = new X509Certificate(ca);
  return [
    `${path}: a valid join file`,
    row("site", site),
    row("broker", servers.join(", ")),
    row("key", fromSeed(Buffer.from(seed)).getPublicKey()),
    row("CA", `SHA-256 ${fingerprint256}, valid until ${validTo}`),
  ];
}

function row(label: string, value: string): string {
  return `  ${label.padEnd(9)} ${value}`;
}
