import { partOf, registerSignalRoutes } from "@gridsig/fleet";
import {
  certificatesOf,
  createHttpServer,
  type HttpServer,
  registerMetrics,
  registerProbes,
  sendUnavailable,
} from "@gridsig/http";
import type { HttpSettings } from "@gridsig/http/settings";
import type { Logger } from "@gridsig/runtime";
import { registerCapacityRoute } from "./http/capacity.ts";
import type { HubContext } from "./http/context.ts";
import { registerDemandRoute } from "./http/demand.ts";
import { registerDrainRoutes } from "./http/drains.ts";
import { registerEventsRoute } from "./http/events.ts";
import { registerHealthRoute } from "./http/health.ts";
import { registerHistoryRoute } from "./http/history.ts";
import { registerLlmdRoute } from "./http/llm-d.ts";
import { hubMetrics } from "./http/metrics.ts";
import { registerOpenApi } from "./http/openapi.ts";
import { registerPage } from "./http/page.ts";
import { registerPulseRoute } from "./http/pulse.ts";
import { registerRoutesRoute } from "./http/routes.ts";
import { registerSiteRoutes } from "./http/sites.ts";
import { registerWatchRoute } from "./http/watch.ts";
import { registerWhoamiRoute } from "./http/whoami.ts";

export async function createHubApp(
  context: HubContext,
  log: Logger,
  http?: HttpSettings,
): Promise<HttpServer> {
  const { fleet, ingest, batch, doze, broker, drains } = context;
  const whyNotReady = (): string | undefined => {
    if (!broker.connected) return "The hub is not connected to its broker.";
    if (broker.warm || (ingest.hearsWholeRoster() && drains.stored.settled)) return undefined;
    return "The hub has just connected, and has not heard every site yet.";
  };
  let wasReady = false;
  const whyIncomplete = (): string | undefined => {
    const why = wasReady || broker.everWarm ? undefined : whyNotReady();
    wasReady = why === undefined;
    return why;
  };

  const app = createHttpServer({ log, clock: fleet.clock, http, takesScopes: true });
  app.addHook("onRequest", (request, _reply, done) => {
    const catchingUp = request.routeOptions.config.open ? undefined : doze?.rouse();
    if (!catchingUp) return done();
    // A route that began after its client had left would never hear it leave.
    void catchingUp.then(() => request.raw.socket.destroyed || done());
  });
  app.addHook("onRequest", (request, reply, done) => {
    batch.flush();
    const why = request.routeOptions.url?.startsWith("/v1/") && whyIncomplete();
    if (why) sendUnavailable(reply, why);
    else done();
  });
  await registerOpenApi(app);
  registerProbes(app, whyNotReady);
  registerMetrics(
    app,
    (scope) => hubMetrics(context, [...context.certificates(), ...certificatesOf(app)], scope),
    ({ sites }) => partOf(fleet, sites).size(),
  );
  registerSignalRoutes(app, { fleet, target: "site", brokerConnected: () => broker.connected });
  registerSiteRoutes(app, context);
  registerWatchRoute(app, context);
  registerRoutesRoute(app, context);
  registerCapacityRoute(app, context);
  registerDemandRoute(app, context);
  registerHealthRoute(app, context);
  registerEventsRoute(app, context);
  registerHistoryRoute(app, context);
  registerDrainRoutes(app, context, log);
  registerLlmdRoute(app, context);
  registerWhoamiRoute(app);
  registerPulseRoute(app, context);
  registerPage(app);
  return app;
}
