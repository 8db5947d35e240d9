import { generateKeyPairSync, randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "./eventually.ts";
import { tempDir } from "./files.ts";
import { freePort } from "./http.ts";
import { type Exit, requireProgram, run, TestProcess } from "./process.ts";

export interface AuditedRequest {
  readonly verb: string;
  readonly requestURI: string;
}

export interface Kubernetes {
  readonly url: string;
  /** Paths of kubeconfigs, each with the one context `test`. The reader may only get and list. */
  readonly adminKubeconfig: string;
  readonly readerKubeconfig: string;
  /** As the administrator. `input` is for `-f -`. */
  kubectl(args: readonly string[], input?: string): Promise<Exit>;
  /** All that the reader has asked, refused or not. */
  readerRequests(): AuditedRequest[];
}

const rbac = "rbac.authorization.k8s.io";
const readerRole = [
  {
    kind: "ClusterRole",
    rules: [
      { apiGroups: [""], resources: ["namespaces", "services", "pods", "pods/proxy"] },
      { apiGroups: ["inference.networking.k8s.io", "inference.networking.x-k8s.io"], resources: ["*"] },
    ].map((rule) => ({ ...rule, verbs: ["get", "list"] })),
  },
  {
    kind: "ClusterRoleBinding",
    roleRef: { apiGroup: rbac, kind: "ClusterRole", name: "reader" },
    subjects: [{ apiGroup: rbac, kind: "User", name: "reader" }],
  },
].map((object) => ({ apiVersion: `${rbac}/v1`, metadata: { name: "reader" }, ...object }));

/** A bare etcd and API server on loopback, with RBAC. No controller runs, and so no pod. */
export async function startKubernetes(): Promise<Kubernetes> {
  const tokens = { admin: randomUUID(), reader: randomUUID() };
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const directory = tempDir({
    "tokens.csv": `${tokens.admin},admin,admin,system:masters\n${tokens.reader},reader,reader\n`,
    "accounts.key": String(privateKey.export({ type: "sec1", format: "pem" })),
    "audit.json": JSON.stringify({
      apiVersion: "audit.k8s.io/v1",
      kind: "Policy",
      rules: [{ level: "Metadata", users: ["reader"], omitStages: ["ResponseComplete"] }],
    }),
  });
  const file = (name: string): string => join(directory, name);
  const origin = async (scheme: string): Promise<string> => `${scheme}://127.0.0.1:${await freePort()}`;
  const [etcd, peer, url] = await Promise.all([origin("http"), origin("http"), origin("https")]);

  new TestProcess(requireProgram("etcd"), [
    ...["--data-dir", file("etcd"), "--unsafe-no-fsync", "--log-level", "error"],
    ...["--listen-client-urls", etcd, "--advertise-client-urls", etcd, "--listen-peer-urls", peer],
    ...["--initial-advertise-peer-urls", peer, "--initial-cluster", `default=${peer}`],
  ]);
  const server = new TestProcess(requireProgram("kube-apiserver"), [
    ...[`--etcd-servers=${etcd}`, `--cert-dir=${directory}`, `--secure-port=${new URL(url).port}`],
    ...["--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none"],
    ...["--service-cluster-ip-range=127.1.0.0/24", "--disable-admission-plugins=ServiceAccount"],
    ...["--authorization-mode=RBAC", `--token-auth-file=${file("tokens.csv")}`],
    ...[`--service-account-issuer=${url}`, `--service-account-key-file=${file("accounts.key")}`],
    `--service-account-signing-key-file=${file("accounts.key")}`,
    ...[`--audit-policy-file=${file("audit.json")}`, `--audit-log-path=${file("audit.log")}`],
  ]);

  const kubeconfig = (user: keyof typeof tokens): string => {
    const config = {
      apiVersion: "v1",
      kind: "Config",
      clusters: [{ name: "test", cluster: { server: url, "certificate-authority": file("apiserver.crt") } }],
      users: [{ name: user, user: { token: tokens[user] } }],
      contexts: [{ name: "test", context: { cluster: "test", user } }],
      "current-context": "test",
    };
    writeFileSync(file(`${user}.json`), JSON.stringify(config), { mode: 0o600 });
    return file(`${user}.json`);
  };
  const adminKubeconfig = kubeconfig("admin");
  const env = { KUBECONFIG: adminKubeconfig, KUBECACHEDIR: file("cache") };
  const kubectl = (args: readonly string[], input?: string): Promise<Exit> =>
    run(requireProgram("kubectl"), args, { env, input });
  const succeed = async (args: readonly string[], input?: string): Promise<void> => {
    const { code, stderr } = await kubectl(args, input);
    if (code !== 0) throw new Error(`kubectl ${args.join(" ")}: ${stderr}\n${server.stderr.slice(-2000)}`);
  };

  await server.waitForOutput(/Serving securely/, 100_000);
  await eventually(() => succeed(["get", "--raw", "/readyz"]), { timeoutMs: 100_000, intervalMs: 500 });
  const list = { apiVersion: "v1", kind: "List", items: readerRole };
  await succeed(["create", "--validate=false", "-f", "-"], JSON.stringify(list));
  return {
    url,
    adminKubeconfig,
    readerKubeconfig: kubeconfig("reader"),
    kubectl,
    readerRequests: () =>
      readFileSync(file("audit.log"), "utf8")
        .split("\n")
        .slice(0, -1)
        .map((line) => JSON.parse(line)),
  };
}
