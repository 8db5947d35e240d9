import { createServer } from "node:net";
import { gzipSync } from "node:zlib";
import { limits } from "@gridsig/contract";
import { sleep } from "@gridsig/runtime";
import { FakeClock } from "@gridsig/runtime/testing";
import { describe, expect, it, onTestFinished } from "vitest";
import { listenOnLoopback, serve } from "../../testing/loopback.ts";
import { Scraper } from "./scraper.ts";

const wanted = new Set(["up"]);
const success = {
  ok: true,
  exposition: { samples: new Map([["up", [expect.objectContaining({ value: 1 })]]]) },
};
const gzip = { "content-encoding": "gzip" };

function newScraper() {
  const clock = new FakeClock();
  const scraper = new Scraper({ timeoutMs: 30_000 }, clock);
  onTestFinished(() => scraper.close());
  return { clock, scraper, scrape: (url: string) => scraper.scrape(url, wanted) };
}

/** Exactly `bytes` long, with the wanted sample last. */
function bodyOf(bytes: number) {
  return Buffer.concat([Buffer.alloc(bytes - 6, `# ${"-".repeat(1021)}\n`), Buffer.from("\nup 1\n")]);
}

describe("a request", () => {
  it.each([
    [true, { ok: true }],
    [false, { result: "timeout" }],
  ])("gets its timeout anew only if the scrape ahead of it succeeds: %s", async (ok, outcome) => {
    const answers: (() => void)[] = [];
    const server = await serve((_, response) => void answers.push(() => response.end("up 1\n")));
    const { clock, scraper } = newScraper();
    const ahead = sleep(clock, 20_000).then(() => ({ ok }));
    const scraped = scraper.scrape(server.origin, wanted, [ahead]);
    await expect.poll(() => answers).toHaveLength(1);
    await clock.advanceAsync(20_000);
    await clock.advanceAsync(29_000);
    answers[0]?.();
    expect(await scraped).toMatchObject(outcome);
  });

  it("asks for Prometheus text and gzip, sends the query as given, and keeps its connection", async () => {
    const server = await serve((_, response) => response.end("other 2\nup 1\n"));
    const { scrape } = newScraper();
    const path = "/metrics?b=2&name[]=a+b%2Fc&b=1&flag";
    for (let scrapes = 0; scrapes < 6; scrapes++)
      expect(await scrape(server.origin + path)).toMatchObject(success);
    expect(server.requests[0]?.url).toBe(path);
    expect(server.requests[0]?.headers).toMatchObject({
      accept: "text/plain;version=0.0.4",
      "accept-encoding": "gzip",
    });
    expect(server.requests[0]?.headers.authorization).toBeUndefined();
    expect(new Set(server.requests.map(({ socket }) => socket)).size).toBeLessThanOrEqual(2);
  });

  it("follows three redirects within the origin, and not a fourth", async () => {
    const server = await serve(({ url = "" }, response) => {
      const left = Number(url.slice(1));
      if (left === 0) response.end("up 1\n");
      else response.writeHead([301, 302, 307, 308][left - 1] ?? 0, { location: `${left - 1}` }).end("up 7\n");
    });
    const { scrape } = newScraper();
    expect(await scrape(`${server.origin}/3`)).toMatchObject(success);
    expect(await scrape(`${server.origin}/4`)).toMatchObject({
      result: "http",
      message: "more than 3 redirects",
    });
  });

  it("follows no redirect to another origin", async () => {
    const other = await serve((_, response) => response.end("up 1\n"));
    const server = await serve((_, response) => response.writeHead(302, { location: other.url }).end());
    expect(await newScraper().scrape(server.url)).toMatchObject({ result: "http" });
    expect(other.requests).toEqual([]);
  });
});

describe("a connection that closes with no answer", () => {
  it.each(["destroy", "resetAndDestroy", "end"])(
    "is followed by a new one, though others are kept: %s",
    async (close) => {
      const used = new WeakSet();
      const server = await serve(({ socket }, response) => {
        if (used.has(socket)) socket[close]();
        else response.end("up 1\n");
        used.add(socket);
      });
      const { scrape } = newScraper();
      await Promise.all([1, 2, 3].map(() => scrape(server.url)));
      for (let scrapes = 0; scrapes < 6; scrapes++) expect(await scrape(server.url)).toMatchObject(success);
      expect(server.requests.length).toBeGreaterThan(9);
    },
  );

  it("is followed by a new one for each redirect, where a server closes after every answer", async () => {
    const server = createServer((socket) =>
      socket.once("data", (request) => {
        const rest = request.includes("/moved") ? "200 OK" : "307 Moved\r\nlocation: /moved";
        socket.end(`HTTP/1.1 ${rest}\r\ncontent-length: 5\r\n\r\nup 1\n`);
      }),
    );
    const { port } = await listenOnLoopback(server);
    expect(await newScraper().scrape(`http://127.0.0.1:${port}/metrics`)).toMatchObject(success);
  });

  it("fails the scrape the second time", async () => {
    const server = await serve(({ socket }) => socket.destroy());
    expect(await newScraper().scrape(server.url)).toMatchObject({ result: "connect" });
    expect(server.requests).toHaveLength(2);
  });
});

describe("a body", () => {
  it.each([
    ["plain", {}, (body: Buffer) => body],
    ["gzip", gzip, (body: Buffer) => gzipSync(body)],
    ["gzip that does not shrink it", gzip, (body: Buffer) => gzipSync(body, { level: 0 })],
  ])("is read up to the cap and no further: %s", async (_, headers, encode) => {
    const server = await serve(({ url = "" }, response) => {
      response.writeHead(200, headers).write(encode(bodyOf(Number(url.slice(1)))));
      response.end();
    });
    const { scrape } = newScraper();
    expect(await scrape(`${server.origin}/${limits.scrapeBodyBytes}`)).toMatchObject(success);
    expect(await scrape(`${server.origin}/${limits.scrapeBodyBytes + 1}`)).toMatchObject({
      result: "body_cap",
    });
  });

  it.each([
    ["a length", (body: Buffer) => `HTTP/1.1 200 OK\r\ncontent-length: ${body.length}\r\n`],
    ["no length", () => "HTTP/1.0 200 OK\r\n"],
  ])("is whole when the server hangs up straight after it, with %s", async (_, headOf) => {
    for (const encoding of ["identity", "gzip"]) {
      for (const kibibytes of [100, 128, 256, 1000]) {
        const text = bodyOf(kibibytes * 1024);
        const body = encoding === "gzip" ? gzipSync(text, { level: 0 }) : text;
        const head = Buffer.from(`${headOf(body)}content-encoding: ${encoding}\r\n\r\n`);
        const { port } = await listenOnLoopback(
          createServer((socket) => socket.once("data", () => socket.end(Buffer.concat([head, body])))),
        );
        expect(await newScraper().scrape(`http://127.0.0.1:${port}/`)).toMatchObject(success);
      }
    }
  });

  it("is refused unread when its declared length is over the cap", async () => {
    const server = await serve((_, response) =>
      response.writeHead(200, { "content-length": 2 ** 30 }).flushHeaders(),
    );
    expect(await newScraper().scrape(server.url)).toMatchObject({ result: "body_cap" });
  });

  it("gives no samples when it is cut short", async () => {
    const server = await serve(({ url }, response) => {
      if (url === "/gzip") response.writeHead(200, gzip).end(gzipSync("up 1\n").subarray(0, -4));
      else response.write("up 1\n", () => response.destroy());
    });
    const { scrape } = newScraper();
    expect(await scrape(server.url)).toMatchObject({ ok: false, result: "connect" });
    expect(server.requests).toHaveLength(1);
    expect(await scrape(`${server.origin}/gzip`)).toMatchObject({ ok: false, result: "http" });
  });

  it("that ends with its connection is cut short if it lacks the line feed that its URL has sent", async () => {
    let body = "up 1\n";
    const { port } = await listenOnLoopback(
      createServer((socket) => socket.once("data", () => socket.end(`HTTP/1.0 200 OK\r\n\r\n${body}`))),
    );
    const { scrape } = newScraper();
    const scrapeAt = (path: string) => scrape(`http://127.0.0.1:${port}${path}`);
    expect(await scrapeAt("/metrics")).toMatchObject(success);
    body = "up 1";
    for (let scrapes = 0; scrapes < 2; scrapes++) {
      expect(await scrapeAt("/metrics")).toMatchObject({ ok: false, result: "connect" });
      expect(await scrapeAt("/other")).toMatchObject(success);
    }
    body = "up 1\n";
    expect(await scrapeAt("/metrics")).toMatchObject(success);
  });

  it("is not read in an encoding that was not asked for", async () => {
    const server = await serve((_, response) =>
      response.writeHead(200, { "content-encoding": "br" }).end("up 1\n"),
    );
    expect(await newScraper().scrape(server.url)).toMatchObject({ result: "http" });
  });
});

describe("a JSON document", () => {
  const textOf = (bytes: number) => JSON.stringify("x".repeat(bytes - 2));

  it.each([
    ["is parsed", '\uFEFF{"id":"é"}', { ok: true, json: { id: "é" } }],
    ["may fill 1 MiB", textOf(2 ** 20), { ok: true }],
    ["may not pass it", textOf(2 ** 20 + 1), { result: "body_cap", message: "the body is over 1 MiB" }],
    ["is never quoted", "secret", { result: "http", message: "the answer is not JSON" }],
  ])("%s", async (_, body, outcome) => {
    const server = await serve((_, response) => response.writeHead(200, gzip).end(gzipSync(body)));
    expect(await newScraper().scraper.getJson(server.url)).toMatchObject(outcome);
    expect(server.requests[0]?.headers.accept).toBe("application/json");
  });
});

describe("a failure", () => {
  it.each([
    [401, "unauthorized", "HTTP 401 Unauthorized"],
    [403, "unauthorized", "HTTP 403 Forbidden"],
    [404, "http", "HTTP 404 Not Found"],
    [302, "http", "HTTP 302 Found"],
    [503, "http", "HTTP 503 Service Unavailable"],
  ])("with status %i is %s, in our words", async (httpStatus, result, message) => {
    const server = await serve((_, response) => response.writeHead(httpStatus, "their words").end("up 1\n"));
    expect(await newScraper().scrape(`${server.url}?key=secret`)).toEqual({
      ok: false,
      result,
      message,
      httpStatus,
    });
  });

  it("to connect is connect", async () => {
    const server = await serve(() => {});
    server.close();
    expect(await newScraper().scrape(server.url)).toMatchObject({
      result: "connect",
      message: "connection refused",
    });
  });

  it("to speak HTTP is http", async () => {
    const { port } = await listenOnLoopback(
      createServer((socket) => socket.once("data", () => socket.end("hello\r\n"))),
    );
    expect(await newScraper().scrape(`http://127.0.0.1:${port}/`)).toMatchObject({ result: "http" });
  });

  it.each(["/silent", "/unfinished"])(
    "to finish in time is timeout, and frees the connection: %s",
    async (path) => {
      const server = await serve(({ url }, response) => {
        if (url === "/unfinished") response.write("up 1\n");
        if (url === "/metrics") response.end("up 1\n");
      });
      const { clock, scrape } = newScraper();
      let outcome: unknown;
      void scrape(server.origin + path).then((result) => (outcome = result));
      await expect.poll(() => server.requests).toHaveLength(1);
      expect(await scrape(server.url)).toMatchObject(success);
      await clock.advanceAsync(29_999);
      expect(outcome).toBeUndefined();
      await clock.advanceAsync(1);
      expect(outcome).toMatchObject({ result: "timeout", message: "no complete answer within 30s" });
      await expect.poll(() => server.requests[0]?.socket.destroyed).toBe(true);
    },
  );
});

it("closes a connection whose handshake never ends", async () => {
  const server = await listenOnLoopback(createServer((socket) => socket.resume()));
  const { scraper } = newScraper();
  const outcome = scraper.scrape(`https://127.0.0.1:${server.port}/`, wanted);
  await expect.poll(() => server.sockets.size).toBe(1);
  await scraper.close();
  expect(await outcome).toMatchObject({ ok: false });
  await expect.poll(() => server.sockets.size, { timeout: 20_000 }).toBe(0);
});
