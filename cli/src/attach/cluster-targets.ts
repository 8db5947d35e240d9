import { eppPort } from "./host-targets.ts";
import { type Inventory, idOf, type Pod, type Pool, type Service, selected } from "./inventory.ts";
import type { Skip } from "./plan.ts";
import { flagValues } from "./pod-arguments.ts";

/** One port of the pods behind a Service. */
export interface ServiceTarget {
  readonly service: Service;
  readonly pods: readonly Pod[];
  readonly podPort: number;
  /** Absent where the Service leaves an EPP's metrics port out. */
  readonly servicePort: number | undefined;
  /** The pools whose endpoint picker it is. */
  readonly pools: readonly Pool[];
  /** A pool or its own arguments say that it is an EPP, and this is its metrics port. */
  readonly declaredEpp: boolean;
}

export function serviceTargets(inventory: Inventory): { targets: ServiceTarget[]; skips: Skip[] } {
  const targets: ServiceTarget[] = [];
  const skips: Skip[] = [];
  for (const service of inventory.services) {
    const { name, namespace } = service.metadata;
    const pods = selected(inventory.pods, namespace, service.spec.selector);
    const pod = pods.find(isRunning);
    if (!pod) {
      const selects = Object.keys(service.spec.selector).length > 0;
      skips.push({ what: idOf(service), why: selects ? "it has no running pod" : "it has no pod selector" });
      continue;
    }
    const poolNames = flagValues(pod, /^--?pool-?name$/i);
    const pools = inventory.pools.filter(
      ({ metadata, picker }) =>
        metadata.namespace === namespace && (picker === name || poolNames.includes(metadata.name)),
    );
    const ports = new Map<number, number | undefined>();
    for (const { port, targetPort = port, protocol } of service.spec.ports) {
      const podPort = typeof targetPort === "number" ? targetPort : portNamed(pod, targetPort);
      if (protocol === "TCP" && podPort !== undefined) ports.set(podPort, port);
    }
    const declaredEpp = pools.length > 0 || poolNames.length > 0;
    const toProbe = declaredEpp ? [eppMetricsPort(pod)] : [...ports.keys()];
    if (toProbe.length === 0) skips.push({ what: idOf(service), why: "it has no TCP port on its pods" });
    for (const podPort of toProbe) {
      targets.push({ service, pods, podPort, servicePort: ports.get(podPort), pools, declaredEpp });
    }
  }
  return { targets, skips };
}

export function isRunning({ status }: Pod): boolean {
  return status.phase === "Running" && status.podIP !== undefined;
}

function portNamed({ spec }: Pod, name: string): number | undefined {
  return spec.containers.flatMap(({ ports }) => ports).find((port) => port.name === name)?.containerPort;
}

function eppMetricsPort(pod: Pod): number {
  const stated = Number(flagValues(pod, /^--?metrics-?port$/i)[0]);
  if (Number.isInteger(stated) && stated > 0 && stated < 65_536) return stated;
  return portNamed(pod, "metrics") ?? eppPort;
}
