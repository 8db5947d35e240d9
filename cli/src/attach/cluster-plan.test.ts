import { expect, test } from "vitest";
import { planCluster } from "./cluster-plan.ts";
import { serviceTargets } from "./cluster-targets.ts";
import { podSchema, poolSchema, serviceSchema } from "./inventory.ts";
import { chooseContext } from "./kubectl.ts";
import { statedMaxRunning } from "./pod-arguments.ts";

const namespace = "llm";
const pod = (app, id = "a", args = []) =>
  podSchema.parse({
    metadata: {
      namespace,
      name: `${app}-7f-${id}`,
      generateName: `${app}-7f-`,
      labels: { app, "pod-template-hash": "7f" },
    },
    spec: { containers: [{ args }] },
    status: { phase: "Running", podIP: "127.0.0.1" },
  });
const service = (name, { app = name, clusterIP = "127.1.0.9", port = 80, targetPort = 8000 } = {}) =>
  serviceSchema.parse({
    metadata: { namespace, name },
    spec: { clusterIP, selector: { app }, ports: [{ port, targetPort }] },
  });
const pool = (spec) => poolSchema.parse({ metadata: { namespace, name: "pool" }, spec });
const engine = (name) => ({ kind: "engine", engine: name, path: "/metrics", pools: [] });
const locked = { kind: "locked", why: "HTTP 401" };
const eppService = service("epp", { port: 9090, targetPort: 9090 });
const v1Pool = pool({ selector: { matchLabels: { app: "chat" } }, endpointPickerRef: { name: "epp" } });

function plan(services, pods, findings = {}, pools = []) {
  const { targets } = serviceTargets({ services, pods, pools, skips: [] });
  const probed = targets.map((it) => ({
    ...it,
    finding: findings[it.service.metadata.name] ?? engine("vllm"),
  }));
  return planCluster(probed, pods);
}

test("replicas are never scraped through a load balancer", () => {
  const pods = [pod("chat"), pod("chat", "b")];
  expect(plan([service("chat")], pods)).toMatchObject({
    offers: [],
    skips: [{ why: expect.stringContaining("add a headless") }],
  });
  const { offers, skips } = plan(
    [service("chat"), service("pods", { app: "chat", clusterIP: "None" })],
    pods,
  );
  expect(offers.map(({ settings }) => settings)).toEqual([
    { discover: { dns: "http://pods.llm.svc:8000/metrics" }, engine: "vllm" },
  ]);
  expect(skips).toEqual([{ what: "llm/chat:80", why: "its pods are counted by llm/pods:80" }]);
});

test.each([v1Pool, pool({ selector: { app: "chat" }, extensionRef: { name: "epp" } })])(
  "a locked EPP stands for its pool, and for no other engine (%#)",
  (pool) => {
    const pods = [pod("chat", "a", ["--max-num-seqs=8"]), pod("epp"), pod("other")];
    const { offers } = plan([service("chat"), service("other"), eppService], pods, { epp: locked }, [pool]);
    expect(offers).toMatchObject([
      { name: "epp", needsToken: true, settings: { engine: "epp", maxRunning: 8 } },
      { name: "other", settings: { metrics: "http://other.llm.svc:80/metrics" } },
    ]);
  },
);

test("an EPP with no known pool holds back its namespace's engines", () => {
  const { offers, skips } = plan([service("chat"), eppService], [pod("chat"), pod("epp")], {
    epp: engine("epp"),
  });
  expect(offers.map(({ name }) => name)).toEqual(["epp"]);
  expect(skips[0].why).toContain("may be behind the EPP");
});

test("an EPP whose metrics cannot be reached leaves its engines to be offered", () => {
  const { offers, skips } = plan(
    [service("chat"), service("epp")],
    [pod("chat"), pod("epp")],
    { epp: locked },
    [v1Pool],
  );
  expect(offers.map(({ name }) => name)).toEqual(["chat"]);
  expect(skips[0].why).toContain("add port 9090");
});

test("a locked port that nothing calls an EPP is promised no token", () => {
  expect(plan([eppService], [pod("epp")], { epp: locked }).offers).toEqual([]);
});

test("GPUs are attached only where the exporter names the pods, and the pattern fits no others", () => {
  const gpusWith = (rows, ...others) =>
    plan([service("chat"), service("dcgm")], [pod("chat"), pod("dcgm"), ...others], {
      dcgm: { kind: "gpus", devices: 1, rows },
    }).offers[0].settings.gpus;
  const rows = [{ namespace, pod: "chat-7f-a" }];
  expect(gpusWith(rows)).toEqual({ namespace: ["llm"], pod: ["chat-*"] });
  expect(gpusWith([{ gpu: "0" }])).toBeUndefined();
  expect(gpusWith(rows, pod("chat-large"))).toBeUndefined();
  expect(gpusWith(rows, pod("dcgm", "b"))).toBeUndefined();
});

test.each([
  [[["--max-num-seqs", "8"], ["vllm serve m \\\n --max-num-seqs=8"]], 8],
  [[["--max-running-requests", "4"]], 4],
  [
    [
      ["--max-num-seqs", "8"],
      ["--max-num-seqs", "9"],
    ],
    undefined,
  ],
  [[["--max-num-seqs", "8"], []], undefined],
  [[["--max-num-seqs", "$(SEQS)"]], undefined],
  [[["--max-num-seqs", "8", "--data-parallel-size", "2"]], undefined],
])("maxRunning of pods with %j is %s", (argsOfPods, expected) => {
  expect(statedMaxRunning(argsOfPods.map((args) => pod("chat", "a", args)))).toBe(expected);
});

test("a context is never guessed", () => {
  expect(chooseContext(["a"], undefined)).toBe("a");
  expect(chooseContext(["a", "b"], "b")).toBe("b");
  expect(() => chooseContext(["a", "b"], undefined)).toThrow("several contexts; give --context one of: a, b");
  expect(() => chooseContext(["a"], "c")).toThrow('no context "c"');
});
