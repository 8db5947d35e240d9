import { fileURLToPath } from "node:url";
import { TestProcess } from "../../kit/index.ts";
import type { Totals } from "./follower.ts";

export const picksPerSecond = 20;

export interface Follower {
  /** One for each second so far. */
  totals(): Totals[];
  stderr(): string;
}

/** Resolves once it has the whole fleet. */
export async function startFollower(
  hub: string,
  model: string,
  stream: "plain" | "numbers",
): Promise<Follower> {
  const script = fileURLToPath(new URL("follower.ts", import.meta.url));
  const args = [...process.execArgv, script, hub, model, `${picksPerSecond}`, stream];
  const follower = new TestProcess(process.execPath, args);
  await follower.waitForOutput(/\n/);
  return {
    totals: () =>
      follower.stdout
        .split("\n")
        .slice(0, -1)
        .map((line): Totals => JSON.parse(line)),
    stderr: () => follower.stderr,
  };
}
