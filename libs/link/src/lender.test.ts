import { once } from "node:events";
import { createServer } from "node:net";
import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { fuzzRuns } from "../../../test/kit/fuzz.ts";
import { setDozing } from "./client-internals.ts";
import { dial } from "./dial.ts";

/** A connection that lends its payloads, to a broker that answers each PING and otherwise says what it is told. */
async function connect() {
  let heard = "";
  let telling = Promise.resolve();
  const server = createServer({ noDelay: true }, (socket) => {
    socket.write('INFO {"version":"2.14.5","max_payload":1048576}\r\n');
    socket.on("error", () => {});
    socket.on("data", (said) => {
      heard += said;
      // A heartbeat's answer must not land inside a message.
      for (const _ of String(said).matchAll(/PING/g)) telling.then(() => socket.write("PONG\r\n"));
    });
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `nats://127.0.0.1:${server.address().port}`;
  const options = { settings: { servers: [url] }, name: "test", lendsPayloads: true };
  const [[broker], { connection, line }] = await Promise.all([
    once(server, "connection"),
    dial(url, options, new AbortController().signal),
  ]);
  onTestFinished(() => {
    line.hangUp();
    server.close();
  });
  const [texts, payloads] = [[], []];
  connection.subscribe("signals.*", {
    callback(_, message) {
      texts.push(`${message.subject} ${message.string()}`);
      payloads.push(message.data);
    },
  });
  await connection.flush();
  const tellInPieces = (text, step) => {
    telling = writeInPieces(broker, text, step);
    return telling;
  };
  return { broker, connection, texts, payloads, heard: () => heard, tellInPieces };
}

async function writeInPieces(socket, text, step) {
  for (let at = 0; at < text.length; at += step) {
    socket.write(text.slice(at, at + step));
    await setImmediate();
  }
}

const message = (subject, text, sid = 1) => `MSG ${subject} ${sid} ${text.length}\r\n${text}\r\n`;

test("each read overwrites the last, so nothing is allocated for it", async () => {
  const { broker, texts, payloads } = await connect();
  for (const [index, text] of ["old", "new"].entries()) {
    broker.write(message("signals.eu", text));
    await expect.poll(() => texts.length).toBe(index + 1);
  }
  expect(texts).toEqual(["signals.eu old", "signals.eu new"]);
  expect(Buffer.from(payloads[0]).toString()).toBe("new");
});

test("subscribers on two connections get every message whole, wherever the reads divide them", async () => {
  const both = [await connect(), await connect()];
  const sent = fc.array(fc.tuple(fc.stringMatching(/^[a-z]{1,9}$/), fc.string()), { minLength: 1 });
  await fc.assert(
    fc.asyncProperty(sent, fc.integer({ min: 1, max: 40 }), async (messages, step) => {
      const streams = both.map((_, side) =>
        messages.map(([site, text]) => message(`signals.${site}`, `${side}${text}`)).join(""),
      );
      await Promise.all(both.map(({ tellInPieces }, side) => tellInPieces(streams[side], step)));
      for (const [side, { connection, texts }] of both.entries()) {
        await connection.flush();
        expect(texts.splice(0)).toEqual(messages.map(([site, text]) => `signals.${site} ${side}${text}`));
      }
    }),
    fuzzRuns(100),
  );
});

test("so they do when one turn reads more than the buffer holds", async () => {
  const { broker, connection, texts } = await connect();
  const sent = [..."abcdefghijklmnopqrst"].map((letter) => letter.repeat(200_000));
  broker.write(sent.map((text) => message("signals.eu", text)).join(""));
  await connection.flush();
  expect(texts.map((text, index) => text === `signals.eu ${sent[index]}`)).toEqual(sent.map(() => true));
});

test("the answer to a request may be kept", async () => {
  const { broker, connection, texts, heard } = await connect();
  const asked = connection.request("ask");
  await connection.flush();
  broker.write(message(/PUB ask (\S+)/.exec(heard())[1], "answer", 2));
  const answer = await asked;
  broker.write(message("signals.eu", "x".repeat(100)));
  await expect.poll(() => texts.length).toBe(1);
  expect(answer.string()).toBe("answer");
});

test("a dozing connection reads on with a flush, and loses nothing", async () => {
  const { broker, connection, texts } = await connect();
  setDozing(connection, true);
  await connection.flush();
  await new Promise((written) => broker.write(message("signals.eu", "a"), written));
  for (let turn = 0; turn < 3; turn++) await setImmediate();
  expect(texts).toEqual([]);
  await connection.flush();
  expect(texts).toEqual(["signals.eu a"]);
});

test("the broker's last words are read before the connection ends", async () => {
  const { broker, connection, texts } = await connect();
  broker.end(message("signals.eu", "bye"));
  await connection.closed();
  expect(texts).toEqual(["signals.eu bye"]);
});
