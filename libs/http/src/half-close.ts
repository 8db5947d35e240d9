import type { Server, ServerResponse } from "node:http";
import type { Socket } from "node:net";

/**
 * `nc` ends its side of the connection right after its request, which Node takes for leaving. A client that has said
 * that this request is its last gets its answer all the same. Any other has left, and no more is done for it.
 */
export function answerHalfClosed(server: Server): void {
  // Node has no documented option for this.
  Object.assign(server, { httpAllowHalfOpen: true });
  const newest = new WeakMap<Socket, ServerResponse>();
  server.on("request", ({ socket }, response) => {
    if (!newest.has(socket)) socket.once("end", () => awaitsLastAnswer(newest.get(socket)) || socket.end());
    newest.set(socket, response);
  });
}

function awaitsLastAnswer(response: ServerResponse | undefined): boolean {
  return !!response?.socket && !response.shouldKeepAlive && !response.headersSent;
}
