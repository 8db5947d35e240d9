import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { once } from "node:events";
import { describe, expect, test } from "vitest";
import { startFaultProxy } from "../kit/fault-proxy.ts";
import { freePort, onCleanup, startNatsProcess } from "../kit/index.ts";
import { selfSigned, startLink } from "../kit/link.ts";

/** The sockets that this process opens to a port. */
function socketsTo(port) {
  const sockets = [];
  const note = ({ socket }) =>
    socket.once("connect", () => socket.remotePort === port && sockets.push(socket));
  subscribe("net.client.socket", note);
  onCleanup(() => unsubscribe("net.client.socket", note));
  return { all: () => sockets.length, open: () => sockets.filter(({ destroyed }) => !destroyed).length };
}

describe.each(["tls", "wss"])("over %s://", (scheme) => {
  async function faultyLink() {
    const { certFile: caFile, block: tls } = await selfSigned("127.0.0.1");
    const websocket = { host: "127.0.0.1", port: await freePort(), tls };
    const nats = await startNatsProcess({ config: { tls, websocket } });
    const proxy = await startFaultProxy(scheme === "wss" ? websocket.port : nats.port);
    const start = () => startLink({ servers: [`${scheme}://127.0.0.1:${proxy.port}`], tls: { caFile } });
    return { proxy, start, sockets: socketsTo(proxy.port) };
  }
  const clog = (link) => {
    for (let n = 0; n < 16; n++) link.publish("bulk", Buffer.alloc(1_000_000));
  };

  test("a black hole is noticed, leaks no socket, and is recovered from", async () => {
    const { proxy, start, sockets } = await faultyLink();
    const { link, lines, echoes } = start();
    await echoes();
    proxy.blackHole();
    clog(link);
    expect(await link.flush()).toBe(false);
    expect(lines.at(-1)).toMatchObject({ msg: "lost the broker", cause: "it stopped answering pings" });
    await expect.poll(sockets.all).toBeGreaterThanOrEqual(3);
    expect(sockets.open()).toBeLessThanOrEqual(1);
    proxy.heal();
    await echoes();
    expect(sockets.open()).toBe(1);
  });

  test("it stops in a black hole, with writes unanswered or in a handshake", async () => {
    const { proxy, start, sockets } = await faultyLink();
    const { link, echoes } = start();
    await echoes();
    proxy.blackHole();
    clog(link);
    const dialling = start();
    await expect.poll(sockets.all).toBe(2);
    await Promise.all([link.stop(), dialling.link.stop()]);
    expect(sockets.open()).toBe(0);
  });

  test("it connects over a link with 400 ms of delay each way", async () => {
    const { proxy, start } = await faultyLink();
    proxy.delay(400);
    const { lines, echoes } = start();
    await echoes();
    expect(lines).toMatchObject([{ msg: "connected to the broker" }]);
  });
});

test("it stops while its writes are stuck behind a frozen broker", async () => {
  const nats = await startNatsProcess();
  const sockets = socketsTo(nats.port);
  const { link, echoes } = startLink({ servers: [nats.url] });
  await echoes();
  process.kill(nats.pid, "SIGSTOP");
  for (let n = 0; n < 32; n++) link.publish("bulk", Buffer.alloc(1_000_000));
  await link.stop();
  expect(sockets.open()).toBe(0);
});

test("silent servers are not waited out", async () => {
  const nats = await startNatsProcess();
  const silent = await startFaultProxy(nats.port);
  silent.blackHole();
  const sockets = socketsTo(silent.port);
  const dead = `nats://127.0.0.1:${silent.port}`;
  const links = Array.from({ length: 12 }, () => startLink({ servers: [dead, dead, nats.url] }));
  await Promise.all(links.map(({ link }) => once(link, "connect")));
  expect(links.flatMap(({ lines }) => lines).filter(({ level }) => level === "warn")).toEqual([]);
  expect(sockets.all()).toBeGreaterThan(0);
  expect(sockets.open()).toBe(0);
});
