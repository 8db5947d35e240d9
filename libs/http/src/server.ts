import {
  createServer,
  type IncomingMessage,
  type RequestListener,
  type Server,
  type ServerResponse,
} from "node:http";
import { clip, quote } from "@gridsig/contract";
import type { Logger } from "@gridsig/runtime";
import { type Cancel, type Clock, codeOf, messageOf, systemClock, UsageError } from "@gridsig/runtime";
import { formatHostPort, type HostPort } from "@gridsig/settings";
import {
  type FastifyBaseLogger,
  type FastifyError,
  type FastifyInstance,
  fastify,
  type RawReplyDefaultExpression,
  type RawRequestDefaultExpression,
  type RawServerDefault,
} from "fastify";
import {
  hasZodFastifySchemaValidationErrors,
  validatorCompiler,
  type ZodTypeProvider,
} from "fastify-type-provider-zod";
import { Access } from "./access.ts";
import { Connections } from "./connections.ts";
import { letIn } from "./guard.ts";
import { answerHalfClosed } from "./half-close.ts";
import { oneAtATime } from "./pipelining.ts";
import { internalError, sendProblem } from "./problem.ts";
import { Readers } from "./readers.ts";
import type { HttpSettings } from "./settings.ts";

export type HttpServer = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  ZodTypeProvider
>;

export interface HttpServerOptions {
  readonly log: Logger;
  readonly clock?: Clock | undefined;
  readonly http?: HttpSettings | undefined;
  /** Whether a line of the token file may have a scope. */
  readonly takesScopes?: boolean | undefined;
  readonly bypass?: Bypass | undefined;
}

/** Requests that are answered on Node's own objects, past every route, hook and budget. */
export interface Bypass {
  /** How long any request may take to arrive, with its body. */
  readonly requestTimeoutMs: number;
  takes(url: string): boolean;
  /** It checks `access` itself, and calls `hold` to keep the connection's place until the answer ends. */
  handle(request: IncomingMessage, response: ServerResponse, server: { access: Access; hold(): void }): void;
}

const maxConnections = 4096;
const silenceMs = 75_000;
const serverOptions = {
  handshakeTimeout: 10_000,
  headersTimeout: 10_000,
  requestTimeout: 10_000,
  // Over the minute for which proxies keep an idle connection, so that they are the ones to close it.
  keepAliveTimeout: 72_000,
  connectionsCheckingInterval: 1000,
};

/** Throws a `UsageError` if a file that `http` names is of no use. */
export function createHttpServer(options: HttpServerOptions): HttpServer {
  const { log, clock = systemClock, http, takesScopes, bypass } = options;
  const access = new Access(http, clock, takesScopes);
  const connections = new Connections(maxConnections);
  const readers = new Readers(clock, log);
  const app = fastify({
    forceCloseConnections: true,
    // Given any, fastify does not load its own, which take several MB.
    schemaController: { compilersFactory: { buildValidator: setBelow, buildSerializer: setBelow } },
    serverFactory(handler): Server {
      const timeouts = { ...serverOptions, ...(bypass && { requestTimeout: bypass.requestTimeoutMs }) };
      const server: Server = access.tls?.createServer(timeouts) ?? createServer(timeouts);
      const route: RequestListener = (request, response) => {
        if (!bypass?.takes(request.url ?? "")) return handler(request, response);
        const hold = (): void => void response.once("close", connections.hold(request.socket));
        bypass.handle(request, response, { access, hold });
      };
      server.timeout = silenceMs;
      if (!bypass) answerHalfClosed(server, clock);
      return server.on("request", oneAtATime(route)).on("connection", (socket) => {
        connections.accept(socket);
        readers.budget.connectionAccepted();
      });
    },
    frameworkErrors: (error, _request, reply) => sendProblem(reply, 400, clip(error.message, 200)),
  }).withTypeProvider<ZodTypeProvider>();
  app.decorate("access", access).decorate("readers", readers);

  let renewals: (Cancel | undefined)[] = [];
  app.addHook("onListen", async () => {
    // A certificate is verified only at the handshake, so under new authorities every client makes another.
    renewals = [access.tokens?.follow(log), access.tls?.follow(log, () => connections.closeAll())];
  });
  app.addHook("preClose", async () => {
    for (const cancel of renewals) cancel?.();
    connections.closeAll();
  });

  app.setValidatorCompiler(validatorCompiler);
  // Response schemas describe the API. The bodies are our own and typed, so they are not checked again.
  app.setSerializerCompiler(() => JSON.stringify);
  app.addHook("onRequest", (request, reply, done) => {
    reply.headers({ "cache-control": "no-store", "x-content-type-options": "nosniff" });
    if (request.routeOptions.config.open) return done();
    if (!letIn(request, reply)) return;
    reply.raw.once("close", connections.hold(request.raw.socket));
    if (request.routeOptions.config.urgent) return done();
    // Even the smallest request waits for the budget: enough of them would crowd out admission too.
    readers.budget.schedule("small", () => {
      if (!reply.raw.destroyed) done();
      return false;
    });
  });
  app.setNotFoundHandler((request, reply) =>
    sendProblem(reply, 404, `There is no ${request.method} ${quote(request.url.split("?")[0])}.`),
  );
  app.setErrorHandler((error: FastifyError, request, reply) => {
    if (hasZodFastifySchemaValidationErrors(error)) {
      const causes = error.validation.map(({ instancePath, message }) =>
        instancePath.length > 1 ? `${instancePath.slice(1)}: ${message}` : message,
      );
      return sendProblem(reply, 400, clip(`Bad ${error.validationContext}. ${causes.join("; ")}`, 300));
    }
    if (error.statusCode && error.statusCode < 500)
      return sendProblem(reply, error.statusCode, error.message);
    log.error({ err: error, route: request.routeOptions.url }, "request failed");
    return sendProblem(reply, 500, internalError);
  });
  return app;
}

function setBelow(): never {
  throw new Error("a schema compiler was built, though one is set");
}

const listenFaults: Readonly<Record<string, string>> = {
  EADDRINUSE: "the port is in use",
  EADDRNOTAVAIL: "this machine has no such address",
  EACCES: "this user may not open that port",
  ENOTFOUND: "the name does not resolve",
  EAI_AGAIN: "the name does not resolve",
};

/** Starts listening, and returns the server's URL. */
export async function listen(app: HttpServer, address: HostPort, flag = "--listen"): Promise<string> {
  await app.ready();
  try {
    await app.listen({ host: address.host, port: address.port });
  } catch (error) {
    const cause = listenFaults[codeOf(error) ?? ""] ?? messageOf(error);
    throw new UsageError(
      `cannot listen on ${formatHostPort(address)}: ${cause}; choose another with ${flag}`,
    );
  }
  const bound = app.server.address();
  const port = typeof bound === "object" && bound ? bound.port : address.port;
  return `${app.access.tls ? "https" : "http"}://${formatHostPort({ host: address.host, port })}`;
}
