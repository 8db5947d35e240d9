import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import { outputOf } from "./checkout.ts";
import { projectRoot, tempDir, tempFile } from "./files.ts";
import { requireProgram } from "./process.ts";
import { startVictoriaProgram, type VictoriaProgram } from "./victoria.ts";

interface Volume {
  readonly name: string;
  readonly configMap?: { name: string };
  readonly projected?: { sources: { secret: { name: string; items: { key: string; path: string }[] } }[] };
}

interface Pod {
  readonly containers: [{ args: string[]; volumeMounts: { name: string; mountPath: string }[] }];
  readonly volumes: Volume[];
}

interface Manifest {
  readonly kind: string;
  readonly metadata: { name: string };
  readonly data?: Record<string, string>;
  readonly spec?: { template?: { spec: Pod } };
}

/** Each Secret's keys and their text, by its name. */
type Secrets = Readonly<Record<string, Readonly<Record<string, string>>>>;

/** The monitoring chart's objects, as the release `test` in the namespace `grid`. */
export async function renderMonitoring(values: object = {}): Promise<Manifest[]> {
  const chart = join(projectRoot, "deploy/helm/gridsig-monitoring");
  const valuesFile = tempFile("values.json", JSON.stringify(values));
  const args = ["template", "test", chart, "--namespace", "grid", "--values", valuesFile];
  return parseAllDocuments(await outputOf(requireProgram("helm"), args)).map((document) => document.toJS());
}

export function manifestOf(manifests: readonly Manifest[], kind: string, component: string): Manifest {
  const found = manifests.find((one) => one.kind === kind && one.metadata.name === `test-${component}`);
  if (!found) throw new Error(`the chart rendered no ${kind} for ${component}`);
  return found;
}

/** Runs a component as its pod would, with a directory for each volume and loopback for each address. */
export function startRendered(
  manifests: readonly Manifest[],
  component: "victoria-metrics" | "vmagent" | "vmalert",
  { storeUrl = "", secrets = {} }: { storeUrl?: string; secrets?: Secrets } = {},
): Promise<VictoriaProgram> {
  const pod = manifestOf(manifests, "Deployment", component).spec?.template?.spec;
  if (!pod) throw new Error(`${component} has no pod`);
  const [{ args, volumeMounts }] = pod.containers;
  const moves = new Map([["http://test-victoria-metrics:8428", storeUrl]]);
  const relocate = (text: string): string =>
    [...moves].reduce((moved, [from, to]) => moved.replaceAll(from, to), text);

  // Last first, as the configuration names files in the volumes after it.
  for (const { name, mountPath } of [...volumeMounts].reverse()) {
    const volume = pod.volumes.find((one) => one.name === name);
    if (!volume) throw new Error(`${component} mounts ${name}, which is no volume`);
    const files = filesOf(volume, manifests, secrets).map(([path, text]) => [path, relocate(text)]);
    moves.set(mountPath, tempDir(Object.fromEntries(files)));
  }
  const kept = args.filter((arg) => !arg.startsWith("-httpListenAddr="));
  return startVictoriaProgram(component, kept.map(relocate));
}

function filesOf(volume: Volume, manifests: readonly Manifest[], secrets: Secrets): [string, string][] {
  if (volume.configMap) {
    const component = volume.configMap.name.replace(/^test-/, "");
    return Object.entries(manifestOf(manifests, "ConfigMap", component).data ?? {});
  }
  return (volume.projected?.sources ?? []).flatMap(({ secret }) =>
    secret.items.map(({ key, path }): [string, string] => {
      const text = secrets[secret.name]?.[key];
      if (text === undefined) throw new Error(`the Secret ${secret.name} has no ${key}`);
      return [path, text];
    }),
  );
}
