import { registerSignalRoutes } from "@gridsig/fleet";
import type { Logger } from "@gridsig/runtime";
import { createHttpServer, type HttpServer, registerMetrics, registerProbes } from "@gridsig/runtime/http";
import { agentMetrics } from "./metrics.ts";
import type { Site } from "./site.ts";

export interface AppOptions {
  readonly site: Site;
  readonly log: Logger;
  /** Whether the first round of scrapes is over. */
  readonly sampled: () => boolean;
  /** Resolves when the site's signals are current. */
  readonly beforeRead: () => Promise<void> | undefined;
  /** Undefined with no broker in the settings. */
  readonly brokerConnected: () => boolean | undefined;
}

const samplingRoutes = new Set<string | undefined>(["/metrics", "/v1/signals", "/v1/site/signals"]);

export function createApp({ site, log, sampled, beforeRead, brokerConnected }: AppOptions): HttpServer {
  const app = createHttpServer({ log });
  app.addHook("preHandler", async (request) => {
    if (samplingRoutes.has(request.routeOptions.url)) await beforeRead();
  });
  registerSignalRoutes(app, {
    fleet: site.fleet,
    target: "provider",
    brokerConnected: () => brokerConnected() ?? false,
  });
  registerMetrics(app, () => agentMetrics(site, brokerConnected()));
  // A rolling update must not end the old agent before this one can speak for the site.
  // Providers have no say: reporting a dead one is the agent's job.
  registerProbes(app, () => {
    if (!sampled()) return "The first scrapes are under way.";
    return brokerConnected() === false ? "The agent is not connected to the broker." : undefined;
  });
  return app;
}
