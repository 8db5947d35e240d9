import { type Clock, systemClock } from "@gridsig/runtime/clock";
import type { Finding } from "@gridsig/site-agent/identify";

export const concurrency = 8;
export const budgetMs = 120_000;

/** Probes a few targets at a time, in order, and starts none once the time is spent. */
export async function probeAll<Target extends object>(
  targets: readonly Target[],
  probe: (target: Target) => Promise<Finding>,
  clock: Pick<Clock, "now"> = systemClock,
): Promise<(Target & { readonly finding: Finding })[]> {
  const deadline = clock.now() + budgetMs;
  const late: Finding = {
    kind: "silent",
    why: "not probed, as time ran out; name fewer hosts or namespaces",
  };
  const probed: (Target & { finding: Finding })[] = [];
  const queue = targets.entries();
  const work = async (): Promise<void> => {
    for (const [index, target] of queue) {
      probed[index] = { ...target, finding: clock.now() < deadline ? await probe(target) : late };
    }
  };
  await Promise.all(Array.from({ length: concurrency }, work));
  return probed;
}
