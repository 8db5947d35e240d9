import type { FastifyReply } from "fastify";

/** In OpenAI's shape, which is what a provider's clients parse. */
export function errorBody(status: number, message: string): object {
  return { error: { message, type: status < 500 ? "invalid_request_error" : "server_error", code: status } };
}

export function sendError(reply: FastifyReply, status: number, message: string): FastifyReply {
  return reply.code(status).send(errorBody(status, message));
}
