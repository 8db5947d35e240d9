import { once } from "node:events";
import { connect } from "node:net";
import { setImmediate } from "node:timers/promises";
import { FakeClock, recordingLogger } from "@gridsig/runtime/testing";
import { expect, onTestFinished, test } from "vitest";
import { ok } from "./answer.ts";
import { openEventStream } from "./event-stream.ts";
import { fullReadLimits } from "./full-reads.ts";
import { hasRoom } from "./outlet.ts";
import { maxPipelined } from "./pipelining.ts";
import { registerProbes } from "./probes.ts";
import { smallReadSize } from "./readers.ts";
import { deadlineMs } from "./rendering.ts";
import { createHttpServer, listen } from "./server.ts";

const megabyte = "x".repeat(2 ** 20);

/** `/full` sends `?mb` megabytes, and then the number of its rendering. */
async function serve() {
  const clock = new FakeClock();
  const { log, lines } = recordingLogger();
  const app = createHttpServer({ log, clock });
  const seen = { asked: 0, renderings: 0, streams: 0, response: undefined, busy: false };
  function* body({ mb = 0, fails, slow }) {
    const rendering = ++seen.renderings;
    for (let sent = 0; sent < mb; sent++) yield megabyte;
    while (seen.busy) {
      // Time passes no faster than for the test, which would otherwise meet the deadline.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
      clock.advance(0.5);
      yield "";
    }
    while (slow) {
      clock.advance(1000);
      yield "";
    }
    if (fails) throw new Error("broken");
    yield `${rendering}`;
  }
  const route = (path, size) =>
    app.get(path, ({ query }, reply) => {
      seen.asked++;
      seen.response = reply.raw;
      app.readers.answer(reply, size, () => (query.early ? JSON.parse("{") : ok("text/plain", body(query))));
    });
  route("/full", smallReadSize + 1);
  route("/small", smallReadSize);
  app.get("/stream", (request, reply) => {
    seen.streams++;
    openEventStream(request, reply, clock).once("close", () => seen.streams--);
  });
  registerProbes(app, () => undefined);
  const url = await listen(app, { host: "127.0.0.1", port: 0 });
  onTestFinished(() => app.close());

  /** Sends requests on one connection, and reads nothing. */
  function stuck(...paths) {
    const socket = connect(Number(new URL(url).port), "127.0.0.1").on("error", () => {});
    socket.write(paths.map((path) => `GET ${path} HTTP/1.1\r\nHost: hub\r\n\r\n`).join(""));
    return socket;
  }
  const asked = (count) => expect.poll(() => seen.asked).toBe(count);
  return { clock, lines, seen, stuck, asked, get: (path) => fetch(url + path) };
}

/** More than the kernel and the window hold, so that an answer to a reader who takes none of it stays in progress. */
const endless = "/full?mb=1000";

test("readers that ask the same share an answer, but only one begun after they asked", async () => {
  const { seen, stuck, asked, get } = await serve();
  const first = stuck(endless);
  await asked(1);
  const later = Array.from({ length: 20 }, () => get(endless));
  await asked(21);
  expect(seen.renderings).toBe(1);
  first.destroy();
  for (const response of await Promise.all(later)) await response.body.cancel();
  expect(seen.renderings).toBe(2);
});

test("an answer that is slow to make is begun at most twice, and later readers share the next", async () => {
  const { clock, seen, asked, get } = await serve();
  seen.busy = true;
  const answers = [];
  while (answers.length < 4) {
    await asked(answers.push(get("/full")));
    await clock.advanceAsync(1000);
  }
  expect(seen.renderings).toBe(2);
  seen.busy = false;
  const texts = await Promise.all(answers.map(async (answer) => (await answer).text()));
  expect(texts).toEqual(["1", "2", "3", "3"]);
});

test("a stuck reader costs those who share its answer nothing, and is broken off", async () => {
  const { seen, stuck, asked, get } = await serve();
  const first = stuck("/full?mb=64");
  await asked(1);
  const [sharer, healthy] = [stuck("/full?mb=64"), get("/full?mb=64")];
  await asked(3);
  first.destroy();
  expect((await (await healthy).text()).slice(64 * 2 ** 20)).toBe("2");
  await once(sharer.resume(), "close");
  expect([seen.renderings, sharer.bytesRead < 32 * 2 ** 20]).toEqual([2, true]);
});

test("a reader that lags within the limit gets the whole of a shared answer", async () => {
  const { seen, stuck, asked, get } = await serve();
  const first = stuck("/full?mb=8");
  await asked(1);
  const [slow, quick] = [get("/full?mb=8"), get("/full?mb=8")];
  await asked(3);
  first.destroy();
  for (const answer of [quick, slow]) expect((await (await answer).text()).slice(8 * 2 ** 20)).toBe("2");
  expect(seen.renderings).toBe(2);
});

test("past the limits a full read gets 429, while probes and small reads are answered", async () => {
  const { seen, stuck, asked, get } = await serve();
  const { renderings, questions } = fullReadLimits;
  for (let n = 0; n < renderings + questions; n++) stuck(`${endless}&n=${n}`);
  await asked(renderings + questions);
  const refused = await get("/full");
  expect([refused.status, refused.headers.get("retry-after"), seen.renderings]).toEqual([
    429,
    "1",
    renderings,
  ]);
  expect([(await get("/healthz")).status, (await get("/small")).status]).toEqual([200, 200]);
});

test("readers of one answer are bounded too", async () => {
  const { stuck, asked, get } = await serve();
  for (let n = 0; n < fullReadLimits.readers; n++) stuck(endless);
  await asked(fullReadLimits.readers);
  expect((await get(endless)).status).toBe(429);
});

test("stuck readers give up their places to one that waits", async () => {
  const { clock, seen, stuck, asked, get } = await serve();
  const { renderings, stuckMs } = fullReadLimits;
  for (let n = 0; n < renderings; n++) stuck(`${endless}&n=${n}`);
  await asked(renderings);
  const waiting = get("/full");
  await asked(renderings + 1);
  await clock.advanceAsync(stuckMs - 1);
  expect(seen.renderings).toBe(renderings);
  await clock.advanceAsync(stuckMs);
  expect(await (await waiting).text()).toBe(`${renderings + 1}`);
});

test("an answer is broken off at its deadline, and the log says so if its reader was not to blame", async () => {
  const { clock, lines, seen, stuck, asked, get } = await serve();
  const socket = stuck(endless);
  await asked(1);
  while (hasRoom(seen.response)) await setImmediate();
  clock.advance(deadlineMs);
  await once(socket.resume(), "close");
  expect(lines).toEqual([]);

  await expect(get("/full?slow=1")).rejects.toThrow();
  expect(lines).toMatchObject([
    { route: "/full", msg: expect.stringContaining("could not be made in 30 s") },
  ]);
});

test.each(["/small", "/full"])(
  "a failure of %s is a 500, or breaks off an answer that has begun",
  async (path) => {
    const { get } = await serve();
    expect((await get(`${path}?early=1`)).status).toBe(500);
    await expect(get(`${path}?mb=1&fails=1`).then((response) => response.text())).rejects.toThrow();
    expect((await get(path)).status).toBe(200);
  },
);

test("pipelined requests are answered in order", async () => {
  const { stuck } = await serve();
  let text = "";
  stuck("/small", "/full", "/healthz").on("data", (chunk) => {
    text += chunk;
  });
  await expect.poll(() => text.match(/(?<=\r\n\r\n)(\d|ok)/g)).toEqual(["1", "2", "ok"]);
});

test("pipelined streams hold one place, and free it when their connection ends", async () => {
  const { seen, stuck } = await serve();
  const socket = stuck(...Array(10).fill("/stream"));
  await once(socket, "data");
  expect(seen.streams).toBe(1);
  socket.destroy();
  await expect.poll(() => seen.streams).toBe(0);
});

test("a connection that pipelines without end is closed", async () => {
  const { seen, stuck } = await serve();
  await once(stuck(...Array(maxPipelined + 2).fill("/stream")).resume(), "close");
  await expect.poll(() => seen.streams).toBe(0);
});
