import { mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import type { RequestListener } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TLSSocket } from "node:tls";
import { FakeClock } from "@gridsig/runtime/testing";
import { beforeEach, describe, expect, it, onTestFinished } from "vitest";
import { newAuthority } from "../../testing/certificates.ts";
import { serve } from "../../testing/loopback.ts";
import type { CredentialSettings } from "./credentials.ts";
import { Scraper } from "./scraper.ts";

const answer: RequestListener = (_, response) => response.end("up 1\n");
const [ours, theirs] = await Promise.all([newAuthority("ours"), newAuthority("theirs")]);

let directory = "";
beforeEach(() => {
  directory = mkdtempSync(join(tmpdir(), "gridsig-credentials-"));
  return () => rmSync(directory, { recursive: true });
});

function write(name: string, text: string) {
  writeFileSync(join(directory, name), text);
  return join(directory, name);
}

function scraperWith(settings: CredentialSettings, clock = new FakeClock()) {
  const scraper = new Scraper({ timeoutMs: 30_000, ...settings }, clock);
  onTestFinished(() => scraper.close());
  return scraper;
}

describe("a token", () => {
  it("is read again when its file is rewritten, and goes to no other provider", async () => {
    const server = await serve(answer);
    const scraper = scraperWith({ tokenFile: write("token", "one\r\n") });
    await scraper.scrape(server.url);
    write("token", "two\r\n");
    await scraper.scrape(server.url);
    await scraperWith({}).scrape(server.url);
    expect(server.requests.map(({ headers }) => headers.authorization)).toEqual([
      "Bearer one",
      "Bearer two",
      undefined,
    ]);
  });

  it("follows a swap of Kubernetes's ..data symlink, long after the start", async () => {
    const mount = (version: string) => {
      mkdirSync(join(directory, version));
      write(`${version}/token`, version);
      symlinkSync(version, join(directory, "..data_tmp"));
      renameSync(join(directory, "..data_tmp"), join(directory, "..data"));
    };
    mount("one");
    symlinkSync("..data/token", join(directory, "token"));
    const clock = new FakeClock();
    clock.stepWall(Date.now() - clock.wall() + 3_600_000);
    const server = await serve(answer);
    const scraper = scraperWith({ tokenFile: join(directory, "token") }, clock);
    await scraper.scrape(server.url);
    mount("two");
    await scraper.scrape(server.url);
    expect(server.requests.map(({ headers }) => headers.authorization)).toEqual(["Bearer one", "Bearer two"]);
  });

  it.each([
    ["", "tokenFile is empty"],
    ["secret\nmore", "tokenFile must hold one token, on one line, in ASCII"],
    ["secret\0", "tokenFile must hold one token, on one line, in ASCII"],
    [undefined, "tokenFile cannot be read: ENOENT"],
  ])("that is %j sends nothing, is never quoted, and may be mended", async (text, message) => {
    const server = await serve(answer);
    if (text !== undefined) write("token", text);
    const scraper = scraperWith({ tokenFile: join(directory, "token") });
    expect(await scraper.scrape(server.url)).toEqual({ ok: false, result: "config", message });
    expect(server.requests).toEqual([]);
    write("token", "good");
    expect(await scraper.scrape(server.url)).toMatchObject({ ok: true });
  });
});

describe("TLS", () => {
  it("trusts a provider's CA for that provider alone, and takes a renewed one", async () => {
    const server = await serve(answer, await ours.issue());
    const scraper = scraperWith({ tls: { caFile: write("ca", theirs.cert) } });
    expect(await scraper.scrape(server.url)).toMatchObject({ result: "tls" });
    write("ca", `${theirs.cert}\n${ours.cert}`);
    expect(await scraper.scrape(server.url)).toMatchObject({ ok: true });
    expect(await scraperWith({}).scrape(server.url)).toMatchObject({ result: "tls" });
    write("ca", theirs.cert);
    expect(await scraper.scrape(server.url)).toMatchObject({ result: "tls" });
  });

  it("checks the server's name, or serverName in its place", async () => {
    const server = await serve(answer, await ours.issue("engine.test"));
    const caFile = write("ca", ours.cert);
    const unnamed = scraperWith({ tls: { caFile } });
    // A resumed session would skip the check.
    for (const _ of [1, 2]) expect(await unnamed.scrape(server.url)).toMatchObject({ result: "tls" });
    const named = scraperWith({ tls: { caFile, serverName: "engine.test" } });
    expect(await named.scrape(server.url)).toMatchObject({ ok: true });
  });

  it.each([
    ["localhost", "localhost"],
    ["127.0.0.1", undefined],
  ])("names the server unless it is an address, and resumes the session: %s", async (host, name) => {
    const seen: unknown[] = [];
    const server = await serve(
      (request, response) => {
        const socket = request.socket as TLSSocket;
        seen.push([socket.servername || undefined, socket.isSessionReused()]);
        answer(request, response.setHeader("connection", "close"));
      },
      await ours.issue(name),
    );
    const scraper = scraperWith({ tls: { caFile: write("ca", ours.cert) } });
    for (const _ of [1, 2]) await scraper.scrape(server.url.replace("127.0.0.1", host));
    expect(seen).toEqual([
      [name, false],
      [name, true],
    ]);
  });

  it("presents the client certificate, and the renewed one once its key matches", async () => {
    const names: unknown[] = [];
    const server = await serve(
      (request, response) => {
        names.push((request.socket as TLSSocket).getPeerCertificate().subject.CN);
        answer(request, response);
      },
      { ...(await ours.issue()), ca: ours.cert, requestCert: true },
    );
    const [first, second] = await Promise.all([ours.issue("first"), ours.issue("second")]);
    const caFile = write("ca", ours.cert);
    const scraper = scraperWith({
      tls: { caFile, certFile: write("cert", first.cert), keyFile: write("key", first.key) },
    });
    await scraper.scrape(server.url);
    expect(await scraperWith({ tls: { caFile } }).scrape(server.url)).toMatchObject({ result: "tls" });
    write("cert", second.cert);
    expect(await scraper.scrape(server.url)).toMatchObject({ result: "config" });
    write("key", second.key);
    await scraper.scrape(server.url);
    expect(names).toEqual(["first", "second"]);
  });

  it.each(["", "not a certificate"])(
    "does not fall back on the public CAs when caFile holds %j",
    async (text) => {
      const server = await serve(answer, await ours.issue());
      expect(await scraperWith({ tls: { caFile: write("ca", text) } }).scrape(server.url)).toMatchObject({
        result: "config",
        message: "tls.caFile holds no PEM certificate",
      });
    },
  );

  it("says so when the server speaks plain HTTP", async () => {
    const server = await serve(answer);
    expect(await scraperWith({}).scrape(server.url.replace("http:", "https:"))).toMatchObject({
      result: "tls",
      message: "the server does not speak TLS; try http://",
    });
  });
});
