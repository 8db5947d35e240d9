import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { clip, printable } from "@gridsig/contract";
import { type Clock, Failure, type Logger, systemClock } from "@gridsig/runtime";
import { isProgram } from "./find-program.ts";

export interface ServerProcess {
  readonly port: number;
  readonly pid: number | undefined;
  /** Resolves with how it ended. */
  readonly exited: Promise<string>;
  signal(name: NodeJS.Signals): void;
  stop(): Promise<void>;
}

export interface LaunchOptions {
  readonly binary: string;
  readonly configFile: string;
  readonly log?: Logger;
  readonly clock?: Clock;
}

/** The server could not bind its address. The message is the system's reason. */
export class ListenFailure extends Failure {}

const startTimeoutMs = 30_000;
const stopTimeoutMs = 3000;

/** Runs nats-server once, and resolves when it takes clients. */
export async function launchServer(options: LaunchOptions): Promise<ServerProcess> {
  const { binary, configFile, log, clock = systemClock } = options;
  const child = spawnTethered(binary, ["--config", configFile]);
  const exited = new Promise<string>((resolve) => {
    child.on("error", (error) => resolve(error.message));
    child.on("close", (code, signal) => resolve(signal ?? `exit status ${code}`));
  });

  let lastLine = "";
  const listening = new Promise<number>((resolve) => {
    createInterface({ input: child.stderr }).on("line", (line) => {
      const [, level, text = line] = /^\[\d+\] [\d/:. ]*\[([A-Z]{3})\] (.*)/.exec(line) ?? [];
      lastLine = clip(text, 500);
      log?.[level === "WRN" || level === "ERR" ? "warn" : "debug"](`nats-server: ${lastLine}`);
      const port = /^Listening for client connections on .*:(\d+)$/.exec(text)?.[1];
      if (port) resolve(Number(port));
    });
  });

  const cancelDeadline = clock.after(startTimeoutMs, () => {
    lastLine = `not listening after ${startTimeoutMs / 1000} s`;
    child.kill("SIGKILL");
  });
  const outcome = await Promise.race([listening, exited]);
  cancelDeadline();
  if (typeof outcome === "string") throw startFailure(printable(lastLine || outcome));

  return {
    port: outcome,
    pid: child.pid,
    exited,
    signal: (name) => void child.kill(name),
    async stop() {
      child.kill("SIGTERM");
      const cancelKill = clock.after(stopTimeoutMs, () => child.kill("SIGKILL"));
      await exited;
      cancelKill();
    },
  };
}

function startFailure(lastLine: string): Failure {
  const reason = /^Error listening on port: .*: ([^:]+)"$/.exec(lastLine)?.[1];
  return reason ? new ListenFailure(reason) : new Failure(`nats-server did not start: ${lastLine}`);
}

/**
 * The shell becomes the program, and leaves behind a watcher on our end of its stdin. The kernel closes that
 * pipe however we end, SIGKILL included, and the watcher then ends the process group.
 */
const tether = `exec 3<&0; (read -r _ <&3; kill -s TERM -- -$$) >/dev/null 2>&1 & exec "$@" 3<&-`;

/** In a process group of its own, where a terminal's Ctrl-C does not reach it before the last snapshot. */
function spawnTethered(program: string, args: string[]): ChildProcessWithoutNullStreams {
  const child = isProgram("/bin/sh")
    ? spawn("/bin/sh", ["-c", tether, "sh", program, ...args], { detached: true })
    : spawn(program, args);
  child.stdout.resume();
  return child;
}
