import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onCleanup } from "./cleanup.ts";

export const projectRoot: string = fileURLToPath(new URL("../..", import.meta.url));

/** A new directory that holds `files`, given as relative path and text. */
export function tempDir(files: Record<string, string> = {}): string {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), "gridsig-test-")));
  onCleanup(() => rm(directory, { recursive: true, force: true, maxRetries: 3 }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), text);
  }
  return directory;
}

export function tempFile(name: string, text: string): string {
  return join(tempDir({ [name]: text }), name);
}
