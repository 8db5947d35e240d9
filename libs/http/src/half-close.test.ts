import { once } from "node:events";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { FakeClock, recordingLogger } from "@gridsig/runtime/testing";
import { expect, onTestFinished, test } from "vitest";
import { createHttpServer } from "./server.ts";

/** Sends a request and ends its side. The route answers only once the server has seen that end. */
async function askAndEnd(request, afterMs = 0) {
  const clock = new FakeClock();
  const app = createHttpServer({ ...recordingLogger(), clock });
  app.get("/late", async ({ raw: { socket } }) => {
    if (!socket.readableEnded) await once(socket, "end");
    return "the answer";
  });
  onTestFinished(() => app.close());
  const { port } = new URL(await app.listen({ host: "127.0.0.1", port: 0 }));
  const client = connect(Number(port), "127.0.0.1");
  client.write(request);
  await once(app.server, "request");
  clock.freeze(afterMs);
  return text(client.end());
}

test.each(["HTTP/1.0", "HTTP/1.1\r\nHost: hub\r\nConnection: close"])(
  "a client that ends its side after its last request is answered: %j",
  async (version) => {
    expect(await askAndEnd(`GET /late ${version}\r\n\r\n`)).toMatch(/^HTTP\/1.1 200 .*the answer$/s);
  },
);

test("a client that meant to keep its connection, and ends it, has left", async () => {
  expect(await askAndEnd("GET /late HTTP/1.1\r\nHost: hub\r\n\r\n")).toBe("");
});

test("a client that ends its side only after a wait has left", async () => {
  expect(await askAndEnd("GET /late HTTP/1.0\r\n\r\n", 251)).toBe("");
});
