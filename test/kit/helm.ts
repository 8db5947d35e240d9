import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import { projectRoot, tempDir, tempFile } from "./files.ts";
import { type Exit, requireProgram, run } from "./process.ts";

type Files = Readonly<Record<string, string>>;

interface Volume {
  readonly name: string;
  readonly configMap?: { readonly name: string };
  readonly secret?: { readonly secretName: string; readonly items?: { key: string; path: string }[] };
}

interface Container {
  readonly image: string;
  readonly command?: string[];
  readonly args?: string[];
  readonly readinessProbe?: { readonly exec?: { readonly command: string[] } };
  readonly volumeMounts: { name: string; mountPath: string }[];
}

export interface PodTemplate {
  readonly metadata: object;
  readonly spec: { containers: Container[]; volumes: Volume[]; automountServiceAccountToken?: boolean };
}

export interface Manifest {
  readonly kind: string;
  readonly metadata: { readonly name: string };
  readonly data?: Files;
  readonly spec?: { template?: PodTemplate; volumeClaimTemplates?: { metadata: { name: string } }[] };
}

export function chartPath(chart: string): string {
  return join(projectRoot, "deploy/helm", `gridsig-${chart}`);
}

export function helm(args: readonly string[], env?: NodeJS.ProcessEnv): Promise<Exit> {
  return run(requireProgram("helm"), args, { env });
}

/** As the release `gridsig` in the namespace `grid`. Each of `values` is a file's path, or the values themselves. */
export function template(chart: string, ...values: (string | object)[]): Promise<Exit> {
  const files = values.map((one) =>
    typeof one === "string" ? one : tempFile("v.json", JSON.stringify(one)),
  );
  const flags = files.flatMap((file) => ["--values", file]);
  return helm(["template", "gridsig", chartPath(chart), "--namespace", "grid", ...flags]);
}

export function manifestsOf({ code, stdout, stderr }: Exit): Manifest[] {
  if (code !== 0) throw new Error(stderr);
  return parseAllDocuments(stdout).flatMap((document) => {
    if (document.errors[0]) throw document.errors[0];
    return document.toJS() ?? [];
  });
}

export function podOf(manifests: readonly Manifest[], name: string): PodTemplate {
  const pod = manifests.find(({ metadata, spec }) => metadata.name === name && spec?.template)?.spec
    ?.template;
  if (!pod) throw new Error(`no workload is named ${name}`);
  return pod;
}

export interface MountOptions {
  /** The Secrets and ConfigMaps that the chart only names. */
  readonly objects: Readonly<Record<string, Files>>;
  /** Replacements that bring a cluster's addresses to loopback. */
  readonly addresses?: Files;
  /** The folder of an earlier call, to update it. */
  readonly root?: string;
}

/** Does the kubelet's part: writes a workload's volumes under a folder, and gives its command line for that folder. */
export function mountPod(manifests: readonly Manifest[], name: string, options: MountOptions): string[] {
  const { objects, addresses = {}, root = tempDir() } = options;
  const { containers, volumes, automountServiceAccountToken } = podOf(manifests, name).spec;
  const { command = [], args = [], volumeMounts = [] } = containers[0] ?? {};

  const filesOf = ({ configMap, secret }: Partial<Volume> = {}): Files => {
    const source = configMap?.name ?? secret?.secretName;
    if (source === undefined) return {};
    const rendered = manifests.find(({ kind, metadata }) => kind === "ConfigMap" && metadata.name === source);
    const files = (configMap && rendered?.data) ?? objects[source];
    if (!files) throw new Error(`${name} mounts ${source}, which does not exist`);
    if (!secret?.items) return files;
    return Object.fromEntries(secret.items.map(({ key, path }) => [path, files[key] ?? ""]));
  };
  const folders = new Map(
    volumeMounts.map((mount) => [mount.mountPath, filesOf(volumes.find(({ name }) => name === mount.name))]),
  );
  if (automountServiceAccountToken)
    folders.set("/var/run/secrets/kubernetes.io/serviceaccount", { token: "account" });

  const mounted = new RegExp([...folders.keys()].join("|"), "g");
  const localise = (text: string): string =>
    Object.entries(addresses)
      .reduce((result, [from, to]) => result.replaceAll(from, to), text)
      .replace(mounted, (path) => join(root, path));
  for (const [folder, files] of folders) {
    mkdirSync(join(root, folder), { recursive: true });
    for (const [file, text] of Object.entries(files)) writeFileSync(join(root, folder, file), localise(text));
  }
  return [...command, ...args].map(localise);
}
