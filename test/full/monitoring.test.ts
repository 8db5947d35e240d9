import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import {
  anyPort,
  getJson,
  instantQuery,
  listening,
  manifestOf,
  outputOf,
  projectRoot,
  renderMonitoring,
  requireProgram,
  type Service,
  serveMetrics,
  spawnGridsig,
  startAgent,
  startNats,
  startRendered,
  tempDir,
  type VictoriaProgram,
  vllmText,
} from "../kit/index.ts";

const token = "a-token-for-the-collector";
const poll = { timeout: 60_000, interval: 250 };
const hostOf = ({ url }) => new URL(url).host;
const rulesFile = readFileSync(join(projectRoot, "deploy/alerts/gridsig.rules.yaml"), "utf8");
const rules = parse(rulesFile).groups.flatMap(({ rules }) => rules);
const tls = { enabled: true, caSecret: "ca", serverName: "hub.test" };

let broker: Awaited<ReturnType<typeof startNats>>;
let hubs: Service[];
let secrets: Record<string, Record<string, string>>;
let store: VictoriaProgram;
let vmalert: VictoriaProgram;
const query = (expression) => instantQuery(store.url, expression);

beforeAll(async () => {
  const cwd = tempDir({ token: `${token}\n` });
  const request =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -keyout key -out cert";
  const name = ["-subj", "/CN=hub.test", "-addext", "subjectAltName=DNS:hub.test"];
  await outputOf(requireProgram("openssl"), [...request.split(" "), ...name], { cwd });
  const [tokenFile, certFile, keyFile] = ["token", "cert", "key"].map((file) => join(cwd, file));
  secrets = { "gridsig-token": { token: `${token}\n` }, ca: { "ca.crt": readFileSync(certFile, "utf8") } };

  broker = await startNats();
  const nats = broker.url;
  const settings = {
    listen: anyPort,
    nats: { servers: [nats] },
    http: { tokenFile, tls: { certFile, keyFile } },
    sites: [{ name: "eu" }, { name: "gone" }, { name: "laptop", optional: true }],
  };
  const config = join(tempDir({ "hub.yaml": JSON.stringify(settings) }), "hub.yaml");
  const engine = await serveMetrics(vllmText({ model: "m", running: 6, waiting: 2, kv: 0.25 }));
  const exporter = await serveMetrics("llamacpp:requests_processing 3\n");
  const providers = { chat: `${engine.url},maxRunning=4`, broken: `${exporter.url}/missing` };
  [hubs] = await Promise.all([
    Promise.all([1, 2].map(() => listening(spawnGridsig(["hub", "--config", config])))),
    startAgent({ nats, site: "eu", providers }),
  ]);

  const values = {
    victoriaMetrics: { extraArgs: ["-search.latencyOffset=1s"] },
    scrapeIntervalSeconds: 2,
    hub: { targets: hubs.map(hostOf), tls },
    extraTargets: [{ job: "llama", engine: "llamacpp", targets: [hostOf(exporter)] }],
  };
  const manifests = await renderMonitoring(values);
  store = await startRendered(manifests, "victoria-metrics");
  await startRendered(manifests, "vmagent", { storeUrl: store.url, secrets });
  vmalert = await startRendered(manifests, "vmalert", { storeUrl: store.url });
});

/** The alerts that are pending or firing. */
async function started() {
  const { data } = await getJson(`${vmalert.url}/api/v1/alerts`);
  return data.alerts
    .map(({ name, labels }) => [name, labels.grid_provider ?? labels.grid_site].join(" ").trim())
    .sort();
}

async function hubTargetsOf(vmagent) {
  const { data } = await getJson(`${vmagent.url}/api/v1/targets`);
  return data.activeTargets.filter(({ labels }) => labels.job === "gridsig-hub");
}

test("both hubs are collected, through TLS and a token", async () => {
  const inFlight = 'sum by (instance) (grid_provider_in_flight_requests{job="gridsig-hub"})';
  await expect
    .poll(() => query(inFlight), poll)
    .toEqual(expect.arrayContaining(hubs.map((hub) => [{ instance: hostOf(hub) }, 8])));
});

test("an extra target gives its raw metrics and its scrape health", async () => {
  await expect
    .poll(() => query("sum by (job, engine) (llamacpp:requests_processing * up)"), poll)
    .toEqual([[{ job: "llama", engine: "llamacpp" }, 3]]);
});

test("vmalert evaluates every rule, and each fault starts one alert", async () => {
  const loaded = async () =>
    (await getJson(`${vmalert.url}/api/v1/rules`)).data.groups.flatMap((g) => g.rules);
  await expect
    .poll(started, poll)
    .toEqual([
      "GridsigCertificateExpiring",
      "GridsigProviderNotReady broken",
      "GridsigProviderSaturated chat",
      "GridsigSiteSilent gone",
    ]);
  const states = (await loaded()).map(({ name, health }) => [name, health]);
  expect(states.sort()).toEqual(rules.map(({ alert }) => [alert, "ok"]).sort());
});

test("vmalert takes an Alertmanager", async () => {
  const alertmanager = await serveMetrics("");
  const manifests = await renderMonitoring({ alertmanager: { urls: [alertmanager.url] } });
  const { url } = await startRendered(manifests, "vmalert", { storeUrl: store.url });
  expect(await (await fetch(`${url}/metrics`)).text()).toContain(`addr="${alertmanager.url}/api/v2/alerts"`);
});

test("a hub is found by DNS, and refuses a wrong token", async () => {
  const port = Number(new URL(hubs[0].url).port);
  const manifests = await renderMonitoring({ scrapeIntervalSeconds: 2, hub: { port, tls } });
  const { data } = manifestOf(manifests, "ConfigMap", "vmagent");
  expect(data["scrape.yaml"]).toContain("[test-hub-pods.grid.svc]");
  data["scrape.yaml"] = data["scrape.yaml"].replace("test-hub-pods.grid.svc", "localhost");
  const nowhere = await serveMetrics("");
  const vmagent = await startRendered(manifests, "vmagent", {
    storeUrl: nowhere.url,
    secrets: { ...secrets, "gridsig-token": { token: "not-the-token-of-this-hub" } },
  });
  await expect
    .poll(() => hubTargetsOf(vmagent), poll)
    .toContainEqual(
      expect.objectContaining({
        scrapeUrl: `${hubs[0].url}/metrics`,
        lastError: expect.stringContaining(": 401"),
      }),
    );
});

test("losing a replica, the broker and then every hub starts one alert each, and blames no site", async () => {
  const outages = async () => (await started()).filter((alert) => /Hub|Site|NotReady/.test(alert));
  await hubs[0].stop("SIGKILL");
  await expect
    .poll(outages, poll)
    .toEqual(["GridsigHubReplicaOut", "GridsigProviderNotReady broken", "GridsigSiteSilent gone"]);
  await broker.stop();
  await expect.poll(outages, poll).toEqual(["GridsigHubWithoutBroker"]);
  await hubs[1].stop("SIGKILL");
  await expect.poll(outages, poll).toEqual(["GridsigHubAbsent"]);
});
