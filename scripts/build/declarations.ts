import { execFile } from "node:child_process";
import { mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { entries, type Output, root } from "./entries.ts";

/** The libraries' types. TypeScript 7 has no JavaScript API, so this runs `tsc` on a project made for it. */
export async function declarations(): Promise<Output[]> {
  const work = await mkdtemp(join(tmpdir(), "gridsig-types-"));
  const outDir = join(work, "out");
  const project = {
    extends: join(root, "tsconfig.base.json"),
    files: entries.filter(({ kind }) => kind === "library").map(({ source }) => join(root, source)),
    compilerOptions: {
      noEmit: false,
      noCheck: true,
      declaration: true,
      emitDeclarationOnly: true,
      typeRoots: [join(root, "node_modules/@types")],
      rootDir: join(root, "libs"),
      outDir,
    },
  };
  try {
    await writeFile(join(work, "tsconfig.json"), JSON.stringify(project));
    await promisify(execFile)(process.execPath, [join(root, "node_modules/typescript/bin/tsc"), "-p", work]);
    const paths = (await readdir(outDir, { recursive: true })).filter((path) => path.endsWith(".d.ts"));
    return await Promise.all(
      paths.map(async (path) => ({
        path: join("types", path),
        // Users know one package, in which the workspace `@gridsig/contract` is `gridsig/contract`.
        text: (await readFile(join(outDir, path), "utf8")).replaceAll('"@gridsig/', '"gridsig/'),
      })),
    );
  } finally {
    await rm(work, { recursive: true, force: true });
  }
}
