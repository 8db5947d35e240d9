import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { chmod, readdir, rm, symlink } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { codeOf, sleep, systemClock } from "@gridsig/runtime";
import { fileFailure, giveToFolderOwner } from "./private-file.ts";

export type Release = () => Promise<void>;

/** macOS cuts a socket's path at 104 bytes, and the socket's own name takes some. */
const longestFolderBytes = 75;

/**
 * Takes a lock among the processes of one machine, or returns nothing if it stays taken for `waitMs`.
 *
 * A contender listens on a socket of its own in `folder`, and holds the lock if no other socket there answers.
 * The kernel silences the socket of a process that dies, so nothing rests on a timeout, or on a process id,
 * which means nothing across containers.
 */
export async function acquireLock(
  folder: string,
  name: string,
  waitMs: number,
): Promise<Release | undefined> {
  const deadline = systemClock.now() + waitMs;
  try {
    do {
      const release = await contend(folder, `${name}.lock.`);
      if (release) return release;
      await sleep(systemClock, 5 + 95 * Math.random());
    } while (systemClock.now() < deadline);
    return undefined;
  } catch (error) {
    throw fileFailure("lock", folder, error);
  }
}

async function contend(folder: string, prefix: string): Promise<Release | undefined> {
  const id = randomBytes(6).toString("hex");
  const alias = Buffer.byteLength(folder) > longestFolderBytes ? join(tmpdir(), `gridsig-${id}`) : undefined;
  if (alias) await symlink(folder, alias);
  const near = alias ?? folder;
  const own = join(near, prefix + id);
  const server = createServer((socket) => socket.destroy()).unref();
  const release = async (): Promise<void> => {
    await new Promise((resolve) => server.close(resolve));
    if (alias) await rm(alias, { force: true });
  };

  let held = false;
  try {
    await once(server.listen(own), "listening");
    const rivals = (await readdir(folder)).filter((file) => file.startsWith(prefix) && file !== prefix + id);
    const alive = await Promise.all(rivals.map((file) => answersOrIsRemoved(join(near, file))));
    // A rival that came between our bind and our listen took us for dead, and nobody can see us now.
    if (alive.includes(true) || !existsSync(own)) return undefined;
    await chmod(own, 0o600);
    await giveToFolderOwner(own);
    held = true;
    return release;
  } finally {
    if (!held) await release();
  }
}

async function answersOrIsRemoved(path: string): Promise<boolean> {
  const socket = connect(path);
  try {
    await once(socket, "connect");
    return true;
  } catch (error) {
    if (!["ECONNREFUSED", "ENOENT", "ENOTSOCK"].includes(codeOf(error) ?? "")) return true;
    await rm(path, { force: true });
    return false;
  } finally {
    socket.destroy();
  }
}
