import { Names } from "@gridsig/runtime/net";
import { FakeClock } from "@gridsig/runtime/testing";
import { expect, it, onTestFinished, vi } from "vitest";
import { serve } from "../../testing/loopback.ts";
import { Scraper } from "./scraper.ts";

const loopback = [{ address: "127.0.0.1", family: 4 }];
const never = () => new Promise<never>(() => {});

// Nothing answers at ::1, and 127.0.0.1 only when the test says so.
const network = vi.hoisted(() => ({ held: undefined as (() => void)[] | undefined }));
vi.mock("node:net", async (original) => {
  const net = await original<typeof import("node:net")>();
  const connect = (options) => {
    const socket = new net.Socket(options);
    if (!network.held) return socket.connect(options);
    network.held.push(() => options.host === "::1" || socket.destroyed || socket.connect(options));
    return socket;
  };
  return { ...net, connect };
});

async function site() {
  const { port } = await serve((_, response) => response.setHeader("connection", "close").end("up 1\n"));
  const clock = new FakeClock();
  const resolver = vi.fn(async (name: string) => (name.startsWith("hung") ? never() : loopback));
  const names = new Names(resolver);
  const provider = () => {
    const scraper = new Scraper({ timeoutMs: 2000 }, clock, names);
    onTestFinished(() => scraper.close());
    return (name: string) => scraper.scrape(`http://${name}:${port}/`);
  };
  return { clock, resolver, provider };
}

it("asks once for a name that hangs, scrapes other names meanwhile, and reports dns", async () => {
  const { clock, resolver, provider } = await site();
  const scrape = provider();
  const hung = [1, 2, 3].map(() => scrape("hung.test"));
  expect(await scrape("engine.test")).toMatchObject({ ok: true });
  await clock.advanceAsync(2000);
  for (const outcome of await Promise.all(hung))
    expect(outcome).toMatchObject({ result: "dns", message: "the name did not resolve within 2s" });
  expect(resolver.mock.calls.flat()).toEqual(["hung.test", "engine.test"]);
});

it("gives a provider eight look-ups at once, and holds up neither its addresses nor another provider", async () => {
  const { resolver, provider } = await site();
  const greedy = provider();
  for (let replica = 0; replica < 50; replica++) void greedy(`hung-${replica}.test`);
  expect(await greedy("127.0.0.1")).toMatchObject({ ok: true });
  expect(resolver).toHaveBeenCalledTimes(8);
  expect(await provider()("engine.test")).toMatchObject({ ok: true });
});

it("scrapes the last good address while the resolver hangs, after a reload too", async () => {
  const { clock, resolver, provider } = await site();
  await provider()("engine.test");
  resolver.mockImplementation(never);
  const outcome = provider()("engine.test");
  await clock.advanceAsync(250);
  expect(await outcome).toMatchObject({ ok: true });
});

it("reaches a distant engine whose name also has an address that is silent", async () => {
  const { clock, resolver, provider } = await site();
  resolver.mockResolvedValue([...loopback, { address: "::1", family: 6 }]);
  network.held = [];
  onTestFinished(() => {
    network.held = undefined;
  });
  const outcome = provider()("engine.test");
  await clock.advanceAsync(300);
  expect(network.held).toHaveLength(2);
  for (const arrive of network.held) arrive();
  expect(await outcome).toMatchObject({ ok: true });
});
