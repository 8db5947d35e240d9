import { readdir, readFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { build } from "esbuild";
import { type Output, root } from "./entries.ts";

const source = join(root, "services/hub/web");
const dist = join(root, "dist");

/** The fleet page, with all that it needs: a browser fetches nothing from elsewhere. */
export async function page(): Promise<Output[]> {
  const { outputFiles, metafile } = await build({
    absWorkingDir: source,
    entryPoints: [
      { in: "main.tsx", out: "page" },
      { in: "styles/index.css", out: "page" },
      "index.html",
      "icon.svg",
    ],
    loader: { ".html": "copy", ".svg": "copy" },
    outdir: join(dist, "page"),
    banner: { js: "/*! The licences of the bundled packages are in licences.txt, beside this file. */" },
    bundle: true,
    minify: true,
    format: "esm",
    target: ["chrome123", "firefox120", "safari17.5"],
    metafile: true,
    write: false,
  });
  const inputs = Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs));
  return [
    ...outputFiles.map(({ path, text }) => ({ path: relative(dist, path), text })),
    { path: "page/licences.txt", text: await licencesOf(inputs) },
  ];
}

async function licencesOf(inputs: readonly string[]): Promise<string> {
  const packages = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const notices = [...packages].sort().map(async (directory) => {
    const file = (await readdir(join(source, directory))).find((name) => /^licen[cs]e/i.test(name));
    if (!file) throw new Error(`${directory} is bundled into the page, but has no licence file`);
    const licence = await readFile(join(source, directory, file), "utf8");
    return `${directory.split("node_modules/").at(-1)}\n\n${licence.trim()}\n`;
  });
  return (await Promise.all(notices)).join("\n\n");
}
