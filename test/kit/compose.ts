// Runs a compose file's services with no engine: as processes, each on a loopback address of its own.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { outputOf } from "./checkout.ts";
import { tempDir, tempFile } from "./files.ts";
import { anyPort, spawnGridsig } from "./gridsig.ts";
import { freePort } from "./http.ts";
import { requireProgram, TestProcess } from "./process.ts";

export interface ComposeService {
  readonly image: string;
  readonly command?: string[];
  readonly environment?: Record<string, string>;
  readonly expose?: string[];
  readonly ports?: { host_ip?: string; target: number }[];
  readonly volumes?: { type: string; source: string; target: string }[];
}

export type ComposeServices = Readonly<Record<string, ComposeService>>;

/** As `docker-compose config` resolves them. */
export async function composeServices(file: string): Promise<ComposeServices> {
  const env = { DOCKER_HOST: `unix://${join(tempDir(), "no-engine")}` };
  const args = ["--file", file, "config", "--format", "json"];
  return JSON.parse(await outputOf(requireProgram("docker-compose"), args, { env })).services;
}

export interface ComposeNetwork {
  urlOf(name: string): string;
  /** With the installed program that its image is named for. */
  start(name: string): TestProcess;
}

export async function composeNetwork(services: ComposeServices): Promise<ComposeNetwork> {
  const port = String(await freePort());
  const hostOf = (name: string): string => `127.0.2.${Object.keys(services).indexOf(name) + 1}`;
  const portOf = (name: string): string =>
    String(services[name]?.expose?.[0] ?? services[name]?.ports?.[0]?.target);

  const readdress = (text: string): string =>
    text.replace(/\b([a-z][a-z-]*):(\d{4})\b/g, (address, name, declared) => {
      if (declared !== portOf(name)) throw new Error(`no service listens at ${address}`);
      return `${hostOf(name)}:${port}`;
    });

  function start(name: string): TestProcess {
    const service = services[name];
    if (!service) throw new Error(`no service is named ${name}`);
    const { image, command = [], environment = {}, volumes = [] } = service;
    const mounts = volumes.map(({ type, source, target }) => ({
      target,
      path: type === "bind" ? tempFile("mounted.yaml", readdress(readFileSync(source, "utf8"))) : tempDir(),
    }));
    const localize = (word: string): string => {
      const mount = mounts.find(({ target }) => word === target || word.endsWith(`=${target}`));
      if (mount) return word.replace(mount.target, mount.path);
      if (word === "0.0.0.0") return hostOf(name);
      return word === portOf(name) ? port : readdress(word.replace("0.0.0.0:", `${name}:`));
    };
    const args = command.map(localize);
    const env = Object.fromEntries(Object.entries(environment).map(([key, text]) => [key, readdress(text)]));
    const program = image.replace(/^.*\/|:.*/g, "");
    // Agents would all take the same default port.
    if (program === "gridsig") return spawnGridsig(args, { env: { GRIDSIG_LISTEN: anyPort, ...env } });
    const path = requireProgram(program === "nats" ? "nats-server" : program);
    return new TestProcess(path, args, { env, cwd: tempDir() });
  }

  return { start, urlOf: (name) => `http://${hostOf(name)}:${port}` };
}
