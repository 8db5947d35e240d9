import { expect, test } from "vitest";
import { startConnectProxy } from "../kit/connect-proxy.ts";
import {
  freePort,
  getJson,
  serveHttp,
  serveMetrics,
  startAgent,
  startHub,
  startNatsProcess,
} from "../kit/index.ts";
import { selfSigned, startLink } from "../kit/link.ts";

async function startBroker(config = {}) {
  const { certFile: caFile, block } = await selfSigned("localhost");
  const port = await freePort();
  const nats = await startNatsProcess({
    config: { websocket: { host: "127.0.0.1", port, tls: block }, ...config },
  });
  return { nats, port, caFile, servers: [`wss://localhost:${port}/nats`] };
}

test("wss:// goes through HTTPS_PROXY, which may want a password", async () => {
  const { servers, port, caFile } = await startBroker();
  const proxy = await startConnectProxy("eu:p@ss word");
  const through = (login) =>
    startLink({ servers, tls: { caFile } }, { HTTPS_PROXY: `http://${login}@127.0.0.1:${proxy.port}` });
  await through("eu:p%40ss%20word").echoes();
  expect(proxy.tunnels).toEqual([`localhost:${port}`]);

  const refused = through("eu:barley");
  expect((await refused.warning()).cause).toBe(`the proxy 127.0.0.1:${proxy.port} answered 407`);
  expect(JSON.stringify(refused.lines)).not.toContain("barley");
});

test("NO_PROXY goes round the proxy", async () => {
  const { servers, caFile } = await startBroker();
  const proxy = await startConnectProxy();
  await startLink(
    { servers, tls: { caFile } },
    { https_proxy: `127.0.0.1:${proxy.port}`, NO_PROXY: "localhost" },
  ).echoes();
  expect(proxy.tunnels).toEqual([]);
});

test("the certificate is checked through the tunnel, and NODE_EXTRA_CA_CERTS counts beside caFile", async () => {
  const { servers, port, caFile } = await startBroker();
  const env = { HTTPS_PROXY: `127.0.0.1:${(await startConnectProxy()).port}` };
  const tls = { caFile: (await selfSigned("other")).certFile };
  expect((await startLink({ servers, tls }, env).warning()).fix).toContain("caFile");
  const byAddress = startLink({ servers: [`wss://127.0.0.1:${port}`], tls: { caFile } }, env);
  expect((await byAddress.warning()).fix).toContain("serverName");
  await startLink({ servers, tls }, { ...env, NODE_EXTRA_CA_CERTS: caFile }).echoes();
});

test("a failed log-in over a websocket is named as one", async () => {
  const { servers, caFile } = await startBroker({ authorization: { token: "a" } });
  expect((await startLink({ servers, tls: { caFile }, token: "b" }).warning()).cause).toBe(
    "Authorization Violation",
  );
  await startLink({ servers, tls: { caFile }, token: "a" }).echoes();
});

test("a path that is not upgraded is explained, and only once", async () => {
  const paths = [];
  const { port } = await serveHttp((request, response) => {
    paths.push(request.url);
    response.writeHead(404).end();
  });
  const { lines } = startLink({ servers: [`ws://127.0.0.1:${port}/bus`] });
  await expect.poll(() => paths.slice(0, 3)).toEqual(["/bus", "/bus", "/bus"]);
  expect(lines).toMatchObject([{ fix: expect.stringContaining("path") }]);
});

test("links of both kinds can dial at once in one process", async () => {
  const { nats, servers, caFile } = await startBroker();
  const both = () => [startLink({ servers, tls: { caFile } }), startLink({ servers: [nats.url] })];
  const links = Array.from({ length: 4 }, both).flat();
  await Promise.all(links.map(({ echoes }) => echoes()));
  expect(links.flatMap(({ lines }) => lines).filter(({ level }) => level !== "info")).toEqual([]);
});

test("an agent behind a proxy reaches a hub", async () => {
  const { nats, servers, caFile } = await startBroker();
  const proxy = await startConnectProxy();
  const env = {
    https_proxy: `http://127.0.0.1:${proxy.port}`,
    no_proxy: "127.0.0.1",
    NODE_EXTRA_CA_CERTS: caFile,
  };
  const providers = { chat: (await serveMetrics("")).url };
  const [hub] = await Promise.all([
    startHub({ nats: nats.url }),
    startAgent({ site: "eu", providers, nats: servers[0], env }),
  ]);
  await expect
    .poll(() => getJson(`${hub.url}/v1/signals`))
    .toMatchObject({ sites: [{ name: "eu", state: "live" }] });
  expect(proxy.tunnels).not.toEqual([]);
});
