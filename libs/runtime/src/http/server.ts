import { clip, quote } from "@gridsig/contract";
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
import { codeOf, messageOf, UsageError } from "../errors.ts";
import type { Logger } from "../logger.ts";
import { formatHostPort, type HostPort } from "../settings/index.ts";
import { sendProblem } from "./problem.ts";

export type HttpServer = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  ZodTypeProvider
>;

const maxConnections = 4096;
const requestTimeoutMs = 10_000;

export function createHttpServer({ log }: { log: Logger }): HttpServer {
  const app = fastify({
    forceCloseConnections: true,
    requestTimeout: requestTimeoutMs,
    http: { headersTimeout: requestTimeoutMs, connectionsCheckingInterval: 1000 },
    frameworkErrors: (error, _request, reply) => sendProblem(reply, 400, clip(error.message, 200)),
  }).withTypeProvider<ZodTypeProvider>();
  app.server.maxConnections = maxConnections;
  app.setValidatorCompiler(validatorCompiler);
  // Response schemas describe the API. The bodies are our own and typed, so they are not checked again.
  app.setSerializerCompiler(() => JSON.stringify);
  app.addHook("onRequest", (_request, reply, done) => {
    reply.headers({ "cache-control": "no-store", "x-content-type-options": "nosniff" });
    done();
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
    return sendProblem(reply, 500, "The request failed; the server's log has the cause.");
  });
  return app;
}

const listenFaults: Readonly<Record<string, string>> = {
  EADDRINUSE: "the port is in use",
  EADDRNOTAVAIL: "this machine has no such address",
  EACCES: "this user may not open that port",
  ENOTFOUND: "the name does not resolve",
  EAI_AGAIN: "the name does not resolve",
};

/** Starts listening, and returns the server's URL. */
export async function listen(app: HttpServer, address: HostPort): Promise<string> {
  await app.ready();
  try {
    await app.listen({ host: address.host, port: address.port });
  } catch (error) {
    const cause = listenFaults[codeOf(error) ?? ""] ?? messageOf(error);
    throw new UsageError(
      `cannot listen on ${formatHostPort(address)}: ${cause}; choose another with --listen`,
    );
  }
  const bound = app.server.address();
  const port = typeof bound === "object" && bound ? bound.port : address.port;
  return `http://${formatHostPort({ host: address.host, port })}`;
}
