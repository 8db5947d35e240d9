import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect as connectTls } from "node:tls";
import { limits, subjects } from "@gridsig/contract";
import { FakeClock, recordingLogger } from "@gridsig/runtime/testing";
import { connect, nkeyAuthenticator } from "@nats-io/transport-node";
import { expect, test } from "vitest";
import { eventually, onCleanup, serveHttp, tempDir } from "../../../test/kit/index.ts";
import { createKey } from "./keys.ts";
import { startSecuredBroker } from "./secured-broker.ts";
import { openState } from "./state/index.ts";

const anyPort = { host: "127.0.0.1", port: 0 };
const dayMs = 86_400_000;
const [eu, us] = [createKey(), createKey()];
const sites = [
  { name: "eu", keys: [eu.publicKey] },
  { name: "us", keys: [us.publicKey] },
];

async function start(options = {}) {
  const state = options.state ?? (await openState(tempDir()));
  const { log, lines } = recordingLogger();
  const broker = await startSecuredBroker({ state, listen: anyPort, sites, log, ...options });
  onCleanup(broker.stop);
  const dial = async (key) => {
    const connection = await connect({
      servers: broker.nats.servers,
      tls: { ca: state.authority.certificate },
      authenticator: key && nkeyAuthenticator(Buffer.from(key.seed)),
      reconnect: false,
    });
    onCleanup(() => connection.close());
    return connection;
  };
  return { state, broker, dial, lines };
}

function denialsOf(connection) {
  const denied = [];
  void (async () => {
    for await (const { type, error } of connection.status()) {
      if (type === "error") denied.push(`${error.operation} ${error.subject}`);
    }
  })();
  return denied;
}

test("a site may use its own subjects and nothing else, and a hub may not publish signals", async () => {
  const { state, dial } = await start();
  await expect(dial()).rejects.toThrow(/authorization/i);
  await expect(dial(createKey())).rejects.toThrow(/authorization/i);
  const [hub, site] = [await dial(state.hubKey), await dial(eu)];
  const [hubDenied, siteDenied, heard] = [denialsOf(hub), denialsOf(site), []];
  const callback = (error, message) => void (error || heard.push(message.subject));
  const toPublish = [
    subjects.signals("us"),
    `${subjects.signals("eu")}.x`,
    subjects.receipts("eu"),
    subjects.resync,
    subjects.events("eu"),
    "$JS.API.INFO",
  ];
  const toSubscribe = [
    ">",
    subjects.signals("eu"),
    subjects.receipts("us"),
    subjects.receipts("*"),
    "_INBOX.>",
  ];

  hub.subscribe(subjects.allSignals, { callback });
  await hub.flush();
  for (const subject of toPublish) site.publish(subject);
  for (const subject of [...toSubscribe, subjects.receipts("eu"), subjects.resync])
    site.subscribe(subject, { callback });
  site.publish(subjects.signals("eu"), new Uint8Array(limits.snapshotBytes + 1));
  await site.flush();
  await hub.flush();
  for (const subject of [
    subjects.signals("us"),
    subjects.receipts("us"),
    subjects.receipts("eu"),
    subjects.resync,
  ])
    hub.publish(subject);

  await eventually(() => {
    expect(heard).toEqual([subjects.signals("eu"), subjects.receipts("eu"), subjects.resync]);
    expect(hubDenied).toEqual([`publish ${subjects.signals("us")}`]);
    expect(siteDenied).toEqual([
      ...toPublish.map((subject) => `publish ${subject}`),
      ...toSubscribe.map((subject) => `subscription ${subject}`),
    ]);
  });
});

test("a revoked key is dropped and stays out after the broker is killed; others are undisturbed", async () => {
  const { broker, dial, lines } = await start();
  const [revoked, kept] = [await dial(eu), await dial(us)];
  await broker.setSites(sites.slice(1));
  await revoked.closed();
  await kept.flush();

  process.kill(lines.find((line) => line.brokerPid).brokerPid, "SIGKILL");
  await kept.closed();
  await eventually(() => dial(us));
  await expect(dial(eu)).rejects.toThrow(/authorization/i);
});

test("the certificate is renewed 30 days before it expires, on both listeners and with no restart", async () => {
  const clock = new FakeClock();
  clock.stepWall(Date.now() - 59 * dayMs - clock.wall());
  const { state, broker, dial } = await start({ clock, websocketListen: anyPort });
  const daysLeft = (expiresAt) => Math.round((expiresAt - clock.wall()) / dayMs);
  const reported = () => daysLeft(broker.certificates().find(({ name }) => name === "broker").expiresAt);
  const connection = await dial(eu);

  clock.stepWall(59 * dayMs);
  await broker.setSites(sites);
  expect(reported()).toBe(31);
  clock.stepWall(dayMs);
  clock.advance(10_000);
  await eventually(() => expect(reported()).toBe(90));

  await connection.flush();
  // These clients' clocks are a day behind the hub's.
  await dial(us);
  const socket = connectTls({
    host: "127.0.0.1",
    port: state.address().websocket.port,
    ca: state.authority.certificate,
  });
  await once(socket, "secureConnect");
  expect(daysLeft(Date.parse(socket.getPeerCertificate().valid_to))).toBe(90);
  socket.destroy();
});

test("a folder serves one hub at a time, which keeps its port and adds a new name to its certificate", async () => {
  const { state, broker } = await start({ advertise: "old.example" });
  await expect(start({ state })).rejects.toThrow("another hub is running");
  await broker.stop();

  await start({ state, advertise: "new.example" });
  expect(state.address().nats.url).toBe(broker.url.replace("old", "new"));
  const { subjectAltName } = new X509Certificate(readFileSync(`${state.folder}/broker/broker.pem`));
  expect(subjectAltName).toContain("DNS:new.example, DNS:old.example");
});

test.each([
  ["listen", "--broker-listen"],
  ["websocketListen", "--broker-websocket-listen"],
])("a taken %s port names its flag", async (option, flag) => {
  const { port } = await serveHttp(() => {});
  await expect(start({ [option]: { ...anyPort, port } })).rejects.toThrow(
    `already in use. Choose another address with ${flag}.`,
  );
});

test("a hub can subscribe to each site of the largest default fleet", async () => {
  const { state, dial } = await start();
  const [hub, site] = [await dial(state.hubKey), await dial(eu)];
  for (let other = 1; other < limits.sites; other++) hub.subscribe(subjects.signals(`site-${other}`));
  const last = hub.subscribe(subjects.signals("eu"));
  await hub.flush();
  site.publish(subjects.signals("eu"));
  await eventually(() => expect(last.getReceived()).toBe(1));
});
