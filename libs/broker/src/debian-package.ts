import { execFile } from "node:child_process";
import { mkdir, mkdtemp, readdir, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { isProgram } from "./find-program.ts";

const stepTimeoutMs = 180_000;

/**
 * Puts the distribution's nats-server at `target`, without root and without touching the system's apt state.
 * apt verifies the package as it does any other. Callers may race: each works in a directory of its own, and
 * the program appears by one rename.
 */
export async function unpackDebianPackage(target: string, env: NodeJS.ProcessEnv): Promise<void> {
  await mkdir(dirname(target), { recursive: true, mode: 0o700 });
  const work = await mkdtemp(`${target}-unpacking-`);
  const run = (program: string, args: string[]): Promise<unknown> =>
    promisify(execFile)(program, args, { cwd: work, env, timeout: stepTimeoutMs });
  try {
    await mkdir(join(work, "lists", "partial"), { recursive: true });
    await mkdir(join(work, "cache"));
    const options = [
      `Dir::State::Lists=${join(work, "lists")}`,
      `Dir::Cache=${join(work, "cache")}`,
      "Debug::NoLocking=1",
      "Acquire::Retries=2",
    ].flatMap((option) => ["-o", option]);
    const download = (): Promise<unknown> => run("apt-get", [...options, "-qq", "download", "nats-server"]);
    // One broken third-party source fails the update, though the distribution's lists have arrived.
    await run("apt-get", [...options, "-qq", "update"]).then(download, (updateError: unknown) =>
      download().catch(() => Promise.reject(updateError)),
    );

    const archive = (await readdir(work)).find((name) => name.endsWith(".deb"));
    if (!archive) throw new Error("apt-get downloaded no package");
    await run("dpkg", ["-x", archive, "root"]);
    const program = ["sbin", "bin"].map((bin) => join(work, "root/usr", bin, "nats-server")).find(isProgram);
    if (!program) throw new Error(`${archive} holds no nats-server`);
    await rename(program, target);
  } finally {
    await rm(work, { recursive: true, force: true });
  }
}
