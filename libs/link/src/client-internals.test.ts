import { PassThrough } from "node:stream";
import { setImmediate } from "node:timers/promises";
import * as client from "@nats-io/transport-node";
import { expect, onTestFinished, test } from "vitest";
import { connectOver, setDozing } from "./client-internals.ts";

const moved = "the NATS client's internals have moved: mend client-internals.ts, or keep the pinned version";

test("the client still exports what we take from its internals", () => {
  const { setTransportFactory, NatsConnectionImpl, deferred } = client;
  expect({ setTransportFactory, connect: NatsConnectionImpl?.connect, deferred }, moved).toEqual({
    setTransportFactory: expect.any(Function),
    connect: expect.any(Function),
    deferred: expect.any(Function),
  });
});

/** Logs in over a socket whose far end answers every PING. */
function logIn(name) {
  const fromBroker = new PassThrough();
  let sent = "";
  const socket = Object.assign(fromBroker, {
    write(frame) {
      const text = Buffer.from(frame).toString();
      sent += text;
      if (text.includes("PING")) fromBroker.push("PONG\r\n");
    },
    destroySoon: () => fromBroker.destroy(),
  });
  onTestFinished(() => void socket.destroy());
  const greeting = Buffer.from(`INFO {"version":"2.14.5","server_name":"${name}","max_payload":1024}\r\n`);
  // Port 0 leads nowhere, should the client open a socket of its own.
  const connecting = connectOver(socket, greeting, { name, servers: "127.0.0.1:0", reconnect: false });
  return connecting.then(
    (connection) => ({ connection, socket, sent: () => sent }),
    (cause) => Promise.reject(new Error(moved, { cause })),
  );
}

test("the client speaks over the socket that it is lent, and ends with it", async () => {
  const { connection, socket, sent } = await logIn("eu");
  connection.publish("signals", "1");
  await connection.flush();
  expect(sent(), moved).toMatch(/^CONNECT .*"lang":"gridsig".*PUB signals 1\r\n1\r\n/s);
  socket.destroy();
  await expect.poll(() => connection.isClosed(), { message: moved }).toBe(true);
});

// The choice of transport is global, and `dial` gives each log-in one turn of the event loop to read it.
test("log-ins one turn apart each keep their own socket", async () => {
  const first = logIn("eu");
  await setImmediate();
  const both = await Promise.all([first, logIn("us")]);
  expect(
    both.map(({ connection }) => connection.info.server_name),
    moved,
  ).toEqual(["eu", "us"]);
});

test("a dozing connection reads only on the way to an answer, and loses nothing", async () => {
  const { connection, socket, sent } = await logIn("eu");
  const heard = [];
  connection.subscribe("signals", { callback: (_, message) => heard.push(message.string()) });
  async function deliver(text) {
    socket.push(`MSG signals 1 1\r\n${text}\r\n`);
    for (let turn = 0; turn < 3; turn++) await setImmediate();
    return heard.join("");
  }
  setDozing(connection, true);
  await connection.flush();
  expect(await deliver("a"), moved).toBe("");
  await connection.flush();
  expect(await deliver("b"), moved).toBe("a");

  const answer = connection.request("ask");
  expect(await deliver("c"), moved).toBe("abc");
  socket.push(`MSG ${/PUB ask (\S+)/.exec(sent())[1]} 2 0\r\n\r\n`);
  await answer;
  expect(await deliver("d"), moved).toBe("abc");

  setDozing(connection, false);
  expect(await deliver("e")).toBe("abcde");
});
