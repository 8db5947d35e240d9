import { registerSignalRoutes } from "@gridsig/fleet";
import type { Logger } from "@gridsig/runtime";
import {
  createHttpServer,
  type HttpServer,
  registerMetrics,
  registerProbes,
  sendUnavailable,
} from "@gridsig/runtime/http";
import type { HubContext } from "./routes/context.ts";
import { hubMetrics } from "./routes/metrics.ts";
import { registerOpenApi } from "./routes/openapi.ts";
import { registerSiteRoutes } from "./routes/sites.ts";

export async function createHubApp(context: HubContext, log: Logger): Promise<HttpServer> {
  const { fleet, broker } = context;
  const whyNotReady = (): string | undefined => {
    if (!broker.connected) return "The hub is not connected to its broker.";
    return broker.warm ? undefined : "The hub has just connected, and has not heard every site yet.";
  };

  const app = createHttpServer({ log });
  app.addHook("onRequest", (request, reply, done) => {
    const why = request.routeOptions.url?.startsWith("/v1/") && !broker.everWarm && whyNotReady();
    if (why) sendUnavailable(reply, why);
    else done();
  });
  await registerOpenApi(app);
  registerProbes(app, whyNotReady);
  registerMetrics(app, () => hubMetrics(context));
  registerSignalRoutes(app, { fleet, target: "site", brokerConnected: () => broker.connected });
  registerSiteRoutes(app, context);
  return app;
}
