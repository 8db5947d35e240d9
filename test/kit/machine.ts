import { writeFileSync } from "node:fs";
import { tempFile } from "./files.ts";
import type { TestProcess } from "./process.ts";

const preload = new URL("machine-preload.js", import.meta.url);

/** The machine under a Node process, as far as the process can tell. Start the process with `env`. */
export class Machine {
  readonly #orderFile = tempFile("order.json", "");
  #orders = 0;

  readonly env: NodeJS.ProcessEnv = {
    NODE_OPTIONS: `--expose-gc --import=${preload.href}`,
    MACHINE_ORDER_FILE: this.#orderFile,
  };

  async stepWallClock(child: TestProcess, ms: number): Promise<void> {
    await this.#order(child, "step", ms);
  }

  /** Stops the process together with both of its clocks, as a hypervisor does. Resolves as it resumes. */
  async pause(child: TestProcess, ms: number): Promise<void> {
    await this.#order(child, "pause", ms);
  }

  /** The bytes of heap and buffers that survive a full collection. */
  liveBytes(child: TestProcess): Promise<number> {
    return this.#order(child, "weigh");
  }

  async #order(child: TestProcess, order: string, ms?: number): Promise<number> {
    const id = ++this.#orders;
    writeFileSync(this.#orderFile, JSON.stringify({ id, order, ms }));
    child.signal("SIGUSR2");
    const [, answer] = await child.waitForOutput(new RegExp(`^order ${id}: (.*)\n`, "m"));
    return Number(answer);
  }
}
