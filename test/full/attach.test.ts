import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import {
  eventually,
  projectRoot,
  requireProgram,
  run,
  runGridsig,
  serveHttp,
  serveMetrics,
  startKubernetes,
  tempFile,
  vllmText,
} from "../kit/index.ts";

const vllm = vllmText({ model: "m", running: 1, waiting: 0, kv: 0.1 });
const group = "inference.networking.k8s.io";
const metadata = (name, labels = {}) => ({ name, namespace: "llm", labels });
const pod = (name, app, args = []) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: metadata(name, { app }),
  spec: { containers: [{ name: "main", image: "none", args }] },
  status: { phase: "Running", podIP: "127.0.0.1", podIPs: [{ ip: "127.0.0.1" }] },
});
const service = (name, targetPort, spec = {}) => ({
  apiVersion: "v1",
  kind: "Service",
  metadata: metadata(name),
  spec: { selector: { app: name }, ports: [{ port: 80, targetPort }], ...spec },
});
const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
const poolDefinition = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: {
    name: `inferencepools.${group}`,
    annotations: { "api-approved.kubernetes.io": "unapproved, a test" },
  },
  spec: {
    group,
    scope: "Namespaced",
    names: { plural: "inferencepools", kind: "InferencePool" },
    versions: [{ name: "v1", served: true, storage: true, schema }],
  },
};
const pool = {
  apiVersion: `${group}/v1`,
  kind: "InferencePool",
  metadata: metadata("pool"),
  spec: { selector: { matchLabels: { app: "pooled" } }, endpointPickerRef: { name: "epp" } },
};

test("a read-only user attaches a cluster, and only reads", async () => {
  const cluster = await startKubernetes();
  const heard = new Set();
  const engine = await serveMetrics(vllm);
  const epp = await serveHttp(({ headers }, response) => {
    heard.add(headers.authorization);
    response.writeHead(401).end();
  });
  const send = async (verb, items) => {
    const list = JSON.stringify({ apiVersion: "v1", kind: "List", items });
    const { code, stderr } = await cluster.kubectl([...verb, "--validate=false", "-f", "-"], list);
    expect(code, stderr).toBe(0);
  };
  const pods = [
    pod("epp", "epp", [`--metrics-port=${epp.port}`]),
    pod("pooled", "pooled", ["--max-num-seqs", "16"]),
    ...["chat", "balanced"].flatMap((app) => [pod(`${app}-0`, app), pod(`${app}-1`, app)]),
  ];
  await send(
    ["create"],
    [
      { apiVersion: "v1", kind: "Namespace", metadata: { name: "llm" } },
      poolDefinition,
      service("epp", epp.port),
      service("pooled", engine.port),
      service("balanced", engine.port),
      service("chat", engine.port, { clusterIP: "None" }),
      ...pods,
    ],
  );
  await send(["apply", "--server-side", "--subresource=status"], pods);
  await eventually(() => send(["create"], [pool]));

  const env = { KUBECONFIG: cluster.readerKubeconfig };
  const [values, settings] = await Promise.all([
    runGridsig(["attach", "--direct"], { env }),
    runGridsig(["attach", "--direct", "--namespace", "llm", "--format", "settings"], { env }),
  ]);
  expect(values.stderr).toContain("llm/pooled:80: its pods are counted by the EPP llm/epp:80");
  expect(values.stderr).toContain("llm/balanced:80: it balances over 2 pods");
  expect(parse(values.stdout)).toEqual({
    site: "test",
    eppMetricsReader: true,
    providers: [
      { name: "epp", engine: "epp", metrics: "http://epp.llm.svc:80/metrics", maxRunning: 16 },
      { name: "chat", engine: "vllm", discover: { dns: `http://chat.llm.svc:${engine.port}/metrics` } },
    ],
  });
  expect([...heard]).toEqual([undefined]);
  const verbs = cluster.readerRequests().map(({ verb }) => verb);
  expect(new Set(verbs.filter((verb) => verb !== "get"))).toEqual(new Set(["list"]));

  expect(await runGridsig(["check", tempFile("agent.yaml", settings.stdout)])).toMatchObject({ code: 0 });
  const chart = join(projectRoot, "deploy/helm/gridsig-agent");
  const file = tempFile("values.yaml", values.stdout);
  const rendered = await run(requireProgram("helm"), [
    "template",
    chart,
    "-f",
    file,
    "--set",
    "joinSecret=join",
  ]);
  expect(rendered.stdout, rendered.stderr).toContain("serviceaccount/token");
});

// A real API server does not proxy to loopback, so here a stand-in answers the real kubectl.
test("pods are probed through the proxy of the context that was named", async () => {
  requireProgram("kubectl");
  const answers = {
    "/api/v1/services": JSON.stringify({ items: [service("chat", 8000), service("epp", 9090)] }),
    "/api/v1/pods": JSON.stringify({ items: [pod("chat", "chat"), pod("epp", "epp", ["--pool-name=p"])] }),
    "/api/v1/namespaces/llm/pods/chat:8000/proxy/metrics": vllm,
    [`/apis/${group}/v1/inferencepools`]: JSON.stringify({ items: [pool] }),
  };
  const api = await serveHttp(({ url }, response) => {
    const answer = answers[url.split("?")[0]];
    response.writeHead(answer ? 200 : url.includes("epp:9090") ? 401 : 404).end(answer);
  });
  const config = {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "c", cluster: { server: api.url } }],
    contexts: ["one", "two"].map((name) => ({ name, context: { cluster: "c" } })),
    "current-context": "one",
  };
  const env = { KUBECONFIG: tempFile("config", JSON.stringify(config)) };
  const [unnamed, named] = await Promise.all([
    runGridsig(["attach"], { env }),
    runGridsig(["attach", "--context", "two"], { env }),
  ]);
  expect(unnamed).toMatchObject({ code: 2, stderr: expect.stringContaining("one of: one, two") });
  expect(parse(named.stdout), named.stderr).toMatchObject({
    site: "two",
    eppMetricsReader: true,
    providers: [{ engine: "epp" }, { engine: "vllm" }],
  });
});
