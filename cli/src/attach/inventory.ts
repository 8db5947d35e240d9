import { Failure } from "@gridsig/runtime/errors";
import { z } from "zod";
import type { Cluster } from "./kubectl.ts";
import type { Skip } from "./plan.ts";

const labels = z.record(z.string(), z.string());
const words = z.array(z.string()).default([]);
const reference = z.object({ name: z.string() }).optional();
const metadata = z.object({
  name: z.string(),
  namespace: z.string(),
  generateName: z.string().optional(),
  labels: labels.default({}),
});
const servicePort = z.object({
  port: z.number(),
  targetPort: z.union([z.number(), z.string()]).optional(),
  protocol: z.string().default("TCP"),
});
const container = z.object({
  command: words,
  args: words,
  ports: z.array(z.object({ name: z.string().optional(), containerPort: z.number() })).default([]),
});

export const serviceSchema = z.object({
  metadata,
  spec: z.object({
    clusterIP: z.string().optional(),
    selector: labels.default({}),
    ports: z.array(servicePort).default([]),
  }),
});
export const podSchema = z.object({
  metadata,
  spec: z.object({ containers: z.array(container) }),
  status: z.object({ phase: z.string().optional(), podIP: z.string().optional() }),
});
export const poolSchema = z
  .object({
    metadata,
    spec: z.object({
      selector: z.union([z.object({ matchLabels: labels }).transform((it) => it.matchLabels), labels]),
      endpointPickerRef: reference,
      extensionRef: reference,
    }),
  })
  .transform(({ metadata, spec }) => ({
    metadata,
    selector: spec.selector,
    picker: (spec.endpointPickerRef ?? spec.extensionRef)?.name,
  }));

export type Service = z.output<typeof serviceSchema>;
export type Pod = z.output<typeof podSchema>;
export type Pool = z.output<typeof poolSchema>;

export interface Inventory {
  readonly services: readonly Service[];
  readonly pods: readonly Pod[];
  readonly pools: readonly Pool[];
  readonly skips: readonly Skip[];
}

const poolApis = ["/apis/inference.networking.k8s.io/v1", "/apis/inference.networking.x-k8s.io/v1alpha2"];

/** No namespaces means all of them. */
export async function takeInventory(cluster: Cluster, namespaces: readonly string[]): Promise<Inventory> {
  const scopes = namespaces.length > 0 ? [...new Set(namespaces)].map((name) => `/namespaces/${name}`) : [""];
  const skips: Skip[] = [];
  const list = async <Item>(api: string, resource: string, item: z.ZodType<Item>): Promise<Item[]> => {
    const lists: Item[][] = [];
    for (const scope of scopes) {
      const answer = await cluster.get(`${api}${scope}/${resource}`);
      if ("body" in answer) lists.push(itemsIn(answer.body, resource, item));
      else if (!poolApis.includes(api)) {
        const hint = !scope && answer.error.includes("(Forbidden)") ? "; try --namespace" : "";
        throw new Failure(`cannot list ${resource}: ${answer.error}${hint}`);
      } else if (!answer.error.includes("(NotFound)")) skips.push({ what: resource, why: answer.error });
    }
    return lists.flat();
  };
  const [services, pods, pools] = await Promise.all([
    list("/api/v1", "services", serviceSchema),
    list("/api/v1", "pods", podSchema),
    Promise.all(poolApis.map((api) => list(api, "inferencepools", poolSchema))),
  ]);
  const live = pods.filter(({ status }) => status.phase !== "Succeeded" && status.phase !== "Failed");
  return { services, pods: live, pools: pools.flat(), skips };
}

function itemsIn<Item>(body: string, resource: string, item: z.ZodType<Item>): Item[] {
  try {
    return z.object({ items: z.array(item) }).parse(JSON.parse(body)).items;
  } catch {
    throw new Failure(`the API server's answer is no list of ${resource}`);
  }
}

export function idOf({ metadata }: Service | Pod | Pool): string {
  return `${metadata.namespace}/${metadata.name}`;
}

/** An empty selector selects nothing, as a Service's does. */
export function selected(pods: readonly Pod[], namespace: string, selector: Record<string, string>): Pod[] {
  const pairs = Object.entries(selector);
  if (pairs.length === 0) return [];
  return pods.filter(
    ({ metadata }) =>
      metadata.namespace === namespace && pairs.every(([label, value]) => metadata.labels[label] === value),
  );
}
