// Builds dist/. Commands may be running from it meanwhile, so it is updated in place and is whole throughout.
import { mkdir, readdir, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { bundle } from "./bundle.ts";
import { declarations } from "./declarations.ts";
import { entries, type Output, root } from "./entries.ts";
import { page } from "./page.ts";

const dist = join(root, "dist");
/** A command that started before this build may yet load a chunk of the last one. `--clean` spares nothing. */
const spareMs = process.argv.includes("--clean") ? 0 : 10 * 60_000;

async function install({ path, text }: Output): Promise<void> {
  const isCommand = entries.some(({ name, kind }) => kind === "command" && path === `${name}.js`);
  const target = join(dist, path);
  const draft = `${target}.${process.pid}.tmp`;
  await mkdir(dirname(target), { recursive: true });
  await writeFile(draft, isCommand && !text.startsWith("#!") ? `#!/usr/bin/env node\n${text}` : text, {
    mode: isCommand ? 0o755 : 0o644,
  });
  await rename(draft, target);
}

async function removeAllBut(outputs: readonly Output[]): Promise<void> {
  const current = new Set(outputs.map(({ path }) => path));
  for (const path of await readdir(dist, { recursive: true })) {
    if (current.has(path)) continue;
    const file = await stat(join(dist, path)).catch(() => undefined);
    if (file?.isFile() && Date.now() - file.mtimeMs >= spareMs) await rm(join(dist, path), { force: true });
  }
}

const outputs = (await Promise.all([bundle(), declarations(), page()])).flat();
const isEntry = ({ path }: Output): boolean => dirname(path) === ".";
// Entries go last: they name the chunks.
await Promise.all(outputs.filter((output) => !isEntry(output)).map(install));
await Promise.all(outputs.filter(isEntry).map(install));
await removeAllBut(outputs);
