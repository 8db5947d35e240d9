import type { Server, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import type { Clock } from "@gridsig/runtime";

const rightAfterMs = 250;

/**
 * `nc` ends its side of the connection right after its request, which Node takes for leaving. A client that has said
 * that this request is its last gets its answer all the same. Any other has left, and no more is done for it.
 */
export function answerHalfClosed(server: Server, clock: Clock): void {
  // Node has no documented option for this.
  Object.assign(server, { httpAllowHalfOpen: true });
  const newest = new WeakMap<Socket, { response: ServerResponse; askedAt: number }>();

  function awaitsLastAnswer(socket: Socket): boolean {
    const asked = newest.get(socket);
    if (!asked || clock.now() - asked.askedAt > rightAfterMs) return false;
    const { response } = asked;
    return response.socket === socket && !response.shouldKeepAlive && !response.headersSent;
  }

  server.on("request", ({ socket }, response) => {
    if (!newest.has(socket)) socket.once("end", () => awaitsLastAnswer(socket) || socket.end());
    newest.set(socket, { response, askedAt: clock.now() });
  });
}
