import { randomBytes } from "node:crypto";
import { chown, mkdir, open, readFile, rename, rm, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { printable } from "@gridsig/contract";
import { codeOf, Failure, messageOf } from "@gridsig/runtime";

const causes: Readonly<Record<string, string>> = {
  ENOENT: "there is no such file or folder",
  ENOTDIR: "a part of the path is not a folder",
  EEXIST: "a file is in the way",
  EISDIR: "it is a folder",
  EACCES: "this user is not permitted",
  EPERM: "this user is not permitted",
  EROFS: "the file system is read-only",
  ENOSPC: "the disk is full",
  EDQUOT: "the disk quota is used up",
  EFBIG: "the limit on a file's size is reached",
};

export function fileFailure(verb: string, path: string, error: unknown): Failure {
  return new Failure(printable(`cannot ${verb} ${path}: ${causes[codeOf(error) ?? ""] ?? messageOf(error)}`));
}

/** Text that is safely on disk, but not yet under its name. */
export interface StagedFile {
  commit(): Promise<void>;
  discard(): Promise<void>;
}

export async function stagePrivateFile(path: string, text: string): Promise<StagedFile> {
  const draft = `${path}.${randomBytes(4).toString("hex")}.tmp`;
  const discard = (): Promise<void> => rm(draft, { force: true }).catch(() => {});
  const fail = async (error: unknown): Promise<never> => {
    await discard();
    throw fileFailure("write", path, error);
  };
  await writeDurably(draft, text).catch(fail);
  return {
    discard,
    async commit() {
      await rename(draft, path).catch(fail);
      // The file is in place by now, and some file systems cannot sync a folder.
      await syncFolder(dirname(path)).catch(() => {});
    },
  };
}

/** Mode 0600. A reader, or a crash, sees the old text or the new and never a part. */
export async function writePrivateFile(path: string, text: string): Promise<void> {
  // What need not change can be "written" on a full disk too.
  if ((await readFile(path, "utf8").catch(() => undefined)) === text) return;
  await (await stagePrivateFile(path, text)).commit();
}

export async function makePrivateFolder(path: string): Promise<void> {
  await mkdir(path, { recursive: true, mode: 0o700 }).catch((error: unknown) => {
    throw fileFailure("create", path, error);
  });
}

async function writeDurably(path: string, text: string): Promise<void> {
  const file = await open(path, "wx", 0o600);
  try {
    await file.writeFile(text);
    await file.sync();
  } finally {
    await file.close();
  }
  await giveToFolderOwner(path);
}

/** Else `sudo gridsig sites add` would leave a roster that the hub's user cannot read. */
export async function giveToFolderOwner(path: string): Promise<void> {
  if (process.getuid?.() !== 0) return;
  const { uid, gid } = await stat(dirname(path));
  if (uid !== 0) await chown(path, uid, gid);
}

async function syncFolder(path: string): Promise<void> {
  const folder = await open(path, "r");
  await folder.sync().finally(() => folder.close());
}
