import { createServer } from "node:net";
import { setImmediate } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { FakeClock } from "@gridsig/runtime/testing";
import { describe, expect, it, onTestFinished } from "vitest";
import { listenOnLoopback, serve } from "../../testing/loopback.ts";
import { Scraper } from "./scraper.ts";

function newScraper() {
  const hangUps: string[] = [];
  const scraper = new Scraper({ timeoutMs: 30_000, onHangUp: (at) => hangUps.push(at) }, new FakeClock());
  onTestFinished(() => scraper.close());
  return { scraper, hangUps };
}

/** Answers each request with these bytes, and closes nothing. */
async function answering(text: string) {
  const server = await listenOnLoopback(
    createServer((socket) => socket.on("data", () => socket.write(text))),
  );
  return { ...server, origin: `http://127.0.0.1:${server.port}` };
}

const answer = (header: string) => `HTTP/1.1 200 OK\r\n${header}\r\ncontent-length: 5\r\n\r\nup 1\n`;

describe("a kept connection", () => {
  it.each(["end", "resetAndDestroy"])("is told of once when the server hangs up: %s", async (close) => {
    const server = await answering(answer("connection: keep-alive"));
    const { scraper, hangUps } = newScraper();
    await scraper.scrape(server.origin);
    for (const socket of server.sockets) socket[close]();
    await expect.poll(() => hangUps).toEqual([server.origin]);
    expect(await scraper.scrape(server.origin)).toMatchObject({ ok: true });
    expect(hangUps).toHaveLength(1);
  });

  it.each(["connection: close", "keep-alive: timeout=2", "keep-alive: timeout=3"])(
    "is closed before the server would, which is no hang-up: %s",
    async (header) => {
      const server = await answering(answer(header));
      const { scraper, hangUps } = newScraper();
      expect(await scraper.scrape(server.origin)).toMatchObject({ ok: true });
      await expect.poll(() => server.sockets.size, { timeout: 10_000 }).toBe(0);
      expect(hangUps).toEqual([]);
    },
  );

  it("waits for an answer that takes longer than it may be idle", async () => {
    const server = await serve(({ url }, response) => {
      response.setHeader("connection", "keep-alive").setHeader("keep-alive", "timeout=3");
      setTimeout(() => response.end("up 1\n"), url === "/slow" ? 1200 : 0);
    });
    const { scraper } = newScraper();
    await scraper.scrape(server.url);
    expect(await scraper.scrape(`${server.origin}/slow`)).toMatchObject({ ok: true });
    expect(server.requests.map(({ socket }) => socket === server.requests[0]?.socket)).toEqual([true, true]);
    await expect.poll(() => server.sockets.size, { timeout: 10_000 }).toBe(0);
  });

  it("outlasts a short error, and not one that does not end", async () => {
    const server = await serve(({ url }, response) => {
      response.writeHead(404).write("no");
      if (url !== "/endless") response.end();
    });
    const { scraper, hangUps } = newScraper();
    expect(await scraper.scrape(server.url)).toMatchObject({ httpStatus: 404 });
    await setImmediate();
    expect(await scraper.scrape(`${server.origin}/endless`)).toMatchObject({ httpStatus: 404 });
    expect(server.requests[1]?.socket).toBe(server.requests[0]?.socket);
    await expect.poll(() => server.sockets.size, { timeout: 10_000 }).toBe(0);
    expect(hangUps).toEqual([]);
  });

  it("never carries a request that asked for TLS", async () => {
    const server = await serve((_, response) => response.end("up 1\n"));
    const { scraper } = newScraper();
    await scraper.scrape(server.url);
    expect(await scraper.scrape(server.url.replace("http", "https"))).toMatchObject({ result: "tls" });
    expect(server.requests).toHaveLength(1);
  });
});

it.each([
  ["hello\r\n", /^Response does not match the HTTP\/1.1 protocol \(/],
  [answer(`long: ${"x".repeat(20_000)}`), /^Headers Overflow Error$/],
  ["HTTP/1.1 101 Go\r\nconnection: upgrade\r\nupgrade: other\r\n\r\n", /^HTTP 101 Switching Protocols$/],
])("says what is wrong with an answer, and closes its connection: %#", async (text, message) => {
  const server = await answering(text);
  expect(await newScraper().scraper.scrape(server.origin)).toMatchObject({
    result: "http",
    message: expect.stringMatching(message),
  });
  await expect.poll(() => server.sockets.size).toBe(0);
});

it("reads the answer that follows an interim one", async () => {
  const server = await answering(`HTTP/1.1 103 Early Hints\r\n\r\n${answer("connection: keep-alive")}`);
  expect(await newScraper().scraper.scrape(server.origin)).toMatchObject({ exposition: { sampleLines: 1 } });
});

it.each([
  ["connection: close\r\ncontent-length: 50", "up 1\n"],
  ["connection: close\r\ntransfer-encoding: chunked", "5\r\nup 1\n\r\n"],
  ["transfer-encoding: chunked", "5\r\nup 1\n\r\n"],
])("does not take a body that stops at a line's end for a whole one: %j", async (headers, body) => {
  const { port } = await listenOnLoopback(
    createServer((socket) =>
      socket.on("data", () => socket.end(`HTTP/1.1 200 OK\r\n${headers}\r\n\r\n${body}`)),
    ),
  );
  expect(await newScraper().scraper.scrape(`http://127.0.0.1:${port}`)).toMatchObject({
    result: "connect",
    message: "the connection closed before the answer was complete",
  });
});

it.each([0, 20])("closes a connection that sends more than was asked for, %i ms later", async (afterMs) => {
  const text = answer("connection: keep-alive\r\nkeep-alive: timeout=600");
  const server = await listenOnLoopback(
    createServer((socket) =>
      socket.on("data", () => {
        socket.write(afterMs === 0 ? text + text : text);
        if (afterMs > 0) setTimeout(() => socket.write(text), afterMs);
      }),
    ),
  );
  const { scraper, hangUps } = newScraper();
  const outcome = await scraper.scrape(`http://127.0.0.1:${server.port}`);
  expect(outcome).toMatchObject({ exposition: { sampleLines: 1 } });
  await expect.poll(() => server.sockets.size).toBe(0);
  expect(hangUps).toEqual([]);
});

it.each(["identity", "gzip"])("keeps apart bodies that arrive together in pieces: %s", async (encoding) => {
  const textOf = (url = "") => url.repeat(100_000);
  const server = await serve(({ url }, response) => {
    const json = JSON.stringify(textOf(url));
    response.setHeader("content-encoding", encoding);
    response.end(encoding === "gzip" ? gzipSync(json, { level: 0 }) : json);
  });
  const { scraper } = newScraper();
  const isOwn = async (path: string) => (await scraper.getJson(server.origin + path)).json === textOf(path);
  for (let round = 0; round < 3; round++) {
    expect(await Promise.all(["/a", "/bb", "/ccc"].map(isOwn))).toEqual([true, true, true]);
  }
  expect(server.sockets.size).toBe(3);
});
