// A fleet of constant size whose every name keeps changing: whatever remembers an old name then grows.

import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  anyPort,
  connectPublisher,
  listening,
  type Service,
  serveHttp,
  spawnGridsig,
  startHub,
  tempDir,
  vllmText,
} from "../kit/index.ts";

const rawSites = 30;
export const intervalMs = 200;

export interface Churn {
  readonly hub: Service;
  readonly agent: Service;
  /** Call once an interval. */
  step(): void;
}

const generations = (newest: number, count: number): number[] =>
  Array.from({ length: count }, (_, age) => newest + age);

export async function startChurn(nats: string, env: Record<string, string>): Promise<Churn> {
  const folder = tempDir();
  let steps = 0;
  const second = (): number => Math.floor((steps * intervalMs) / 1000);
  // A settings file is read once it has held still, so it changes only every other second.
  const era = (): number => Math.floor(second() / 2);

  const engine = await serveHttp((_request, response) =>
    response.end(
      vllmText({ model: `model-${second()}`, running: steps % 9, waiting: 0, kv: 0.5, finished: steps }),
    ),
  );
  const sites = (): string[] => generations(era(), rawSites).map((number) => `site-${number}`);

  function write(name: string, settings: object): string {
    const file = join(folder, name);
    writeFileSync(`${file}.new`, JSON.stringify(settings));
    renameSync(`${file}.new`, file);
    return file;
  }
  const writeHub = (): string => write("hub.yaml", { sites: ["real", ...sites()].map((name) => ({ name })) });
  const writeAgent = (): string =>
    write("agent.yaml", {
      site: "real",
      interval: `${intervalMs}ms`,
      providers: ["lasting", ...generations(era(), 8)].map((id) => ({ name: `p${id}`, metrics: engine.url })),
    });

  const hub = await startHub({ nats, env, args: ["--config", writeHub()] });
  const agentArgs = ["agent", "--config", writeAgent(), "--nats", nats, "--listen", anyPort];
  const agent = await listening(spawnGridsig(agentArgs, { env }));
  const publisher = await connectPublisher(nats);

  function publish(site: string): void {
    const providers = generations(second(), 8).map((number) => ({
      name: `p${number}`,
      signals: { grid_provider_ready: 1, grid_provider_preemptions_total: steps, [`custom_${steps}`]: 1 },
      models: generations(second(), 3).map((model) => ({
        name: `model-${model}`,
        signals: { grid_model_requests_total: steps },
      })),
    }));
    const agentId = `agent-${String(Math.floor(second() / 3)).padStart(9, "0")}`;
    publisher.publish(site, { site, agentId, seq: steps, intervalMs, providers });
  }

  return {
    hub,
    agent,
    step() {
      const before = era();
      steps++;
      if (era() !== before) {
        writeHub();
        writeAgent();
      }
      for (const site of sites()) publish(site);
    },
  };
}
