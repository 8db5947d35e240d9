import { type ChildProcess, spawn } from "node:child_process";
import { findProgram } from "@gridsig/broker";
import { codeOf } from "@gridsig/runtime";
import type { LogLine } from "@gridsig/runtime/testing";
import { onCleanup } from "./cleanup.ts";

export interface ProcessOptions {
  readonly cwd?: string;
  /** Laid over ours; `undefined` removes a variable. */
  readonly env?: NodeJS.ProcessEnv;
  readonly input?: string;
}

export interface Exit {
  readonly code: number | null;
  readonly signal: NodeJS.Signals | null;
  readonly stdout: string;
  readonly stderr: string;
}

const running = new Set<TestProcess>();

function killAll(): void {
  for (const child of running) child.signalGroup("SIGKILL");
}

// Each program has a process group of its own, so an interrupted run would otherwise leave them all behind.
process.on("exit", killAll);
for (const signal of ["SIGINT", "SIGTERM"]) {
  process.once(signal, () => {
    killAll();
    if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
  });
}

/** A running program and what it has written. It is killed, with its children, at clean-up. */
export class TestProcess {
  stdout = "";
  stderr = "";
  readonly exited: Promise<Exit>;
  readonly #child: ChildProcess;

  constructor(program: string, args: readonly string[], { cwd, env, input }: ProcessOptions = {}) {
    const child = spawn(program, args, { cwd, env: { ...inheritedEnv(), ...env }, detached: true });
    this.#child = child;
    running.add(this);
    // A program need not read its input.
    child.stdin.on("error", () => {}).end(input);
    child.stdout.setEncoding("utf8").on("data", (text) => {
      this.stdout += text;
    });
    child.stderr.setEncoding("utf8").on("data", (text) => {
      this.stderr += text;
    });
    child.on("error", (error) => {
      this.stderr += error.message;
    });
    this.exited = new Promise((resolve) => {
      child.on("close", (code, signal) => {
        running.delete(this);
        resolve({ code, signal, stdout: this.stdout, stderr: this.stderr });
      });
    });
    onCleanup(() => {
      this.signalGroup("SIGKILL");
      return this.exited;
    });
  }

  get pid(): number | undefined {
    return this.#child.pid;
  }

  get running(): boolean {
    return running.has(this);
  }

  /** The whole JSON lines on stderr so far. */
  get logs(): LogLine[] {
    const lines = this.stderr.split("\n").slice(0, -1);
    return lines.filter((line) => line.startsWith("{")).map((line) => JSON.parse(line));
  }

  /** Waits until `find` returns something. Fails with the program's output if it ends first. */
  async waitFor<Found>(what: string, find: () => Found | undefined, timeoutMs = 60_000): Promise<Found> {
    const deadline = performance.now() + timeoutMs;
    for (;;) {
      const found = find();
      if (found !== undefined) return found;
      if (!this.running || performance.now() > deadline) {
        const state = this.running ? "timed out" : "ended";
        const command = this.#child.spawnargs.join(" ");
        throw new Error(`${command} ${state} before ${what}:\n${this.stdout}${this.stderr}`);
      }
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
  }

  waitForLog(message: string | RegExp): Promise<LogLine> {
    const matches = ({ msg }: LogLine): boolean =>
      typeof message === "string" ? msg === message : message.test(msg);
    return this.waitFor(`logging ${message}`, () => this.logs.find(matches));
  }

  /** Looks in both stdout and stderr. */
  waitForOutput(pattern: RegExp, timeoutMs?: number): Promise<RegExpExecArray> {
    const find = (): RegExpExecArray | undefined =>
      pattern.exec(this.stdout) ?? pattern.exec(this.stderr) ?? undefined;
    return this.waitFor(`printing ${pattern}`, find, timeoutMs);
  }

  signal(name: NodeJS.Signals): void {
    this.#child.kill(name);
  }

  /** Signals its children too, as a terminal does on Ctrl-C. */
  signalGroup(name: NodeJS.Signals): void {
    if (!this.running || this.pid === undefined) return;
    try {
      process.kill(-this.pid, name);
    } catch (error) {
      if (codeOf(error) !== "ESRCH") throw error;
    }
  }

  stop(signal: NodeJS.Signals = "SIGTERM"): Promise<Exit> {
    this.signal(signal);
    return this.exited;
  }
}

export function run(program: string, args: readonly string[], options?: ProcessOptions): Promise<Exit> {
  return new TestProcess(program, args, options).exited;
}

/** For the full suite, where a missing program is a failure and never a skip. */
export function requireProgram(...names: [string, ...string[]]): string {
  const path = names.map((name) => findProgram(name)).find((found) => found !== undefined);
  if (!path) throw new Error(`${names.join(" or ")} is not on PATH; .ci/run shows how to install it`);
  return path;
}

/** Ours, less a developer's own gridsig settings. */
function inheritedEnv(): NodeJS.ProcessEnv {
  const isSetting = (name: string): boolean => name.startsWith("GRIDSIG_") && name !== "GRIDSIG_NATS_SERVER";
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !isSetting(name)));
}
