import { isBuiltin } from "node:module";
import { join, relative } from "node:path";
import { type BuildResult, build, type Plugin } from "esbuild";
import manifest from "../../package.json" with { type: "json" };
import { type Entry, entries, type Output, root } from "./entries.ts";
import { licencesOf } from "./licences.ts";

const bundledPackages = [
  // The client should need nothing more installed.
  "eventsource-parser",
  // Many small files, which slow a command's start.
  "@exodus/bytes",
  "cborg",
  "cli-truncate",
  "string-width",
  "wrap-ansi",
  // They ask for a nuid that warns on Node 20. Our `overrides` replace it, but do not reach users.
  "@nats-io/jetstream",
  "@nats-io/transport-node",
];

/**
 * The NATS client is CommonJS, and an ES module has no `require` with which to load Node's own modules. An `import`
 * of `node:http` would read its lazy exports too, which on newer Nodes loads undici.
 */
const requiredBuiltins: Plugin = {
  name: "required-builtins",
  setup(bundler) {
    bundler.onResolve({ filter: /^[^./]/ }, ({ path, kind }) =>
      (kind === "require-call" && isBuiltin(path)) || path === "node:http"
        ? { path, namespace: "builtin" }
        : undefined,
    );
    bundler.onLoad({ filter: /^/, namespace: "builtin" }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule("${path}");`,
    }));
  },
};

/** Workspaces are bundled too. Any other package stays an import, so users must get it with ours. */
const declaredPackagesOnly: Plugin = {
  name: "declared-packages-only",
  setup(bundler) {
    bundler.onResolve({ filter: /^[^./]/ }, ({ path, kind, importer }) => {
      if (kind === "entry-point" || path.startsWith("@gridsig/")) return undefined;
      const name = path.split("/", path.startsWith("@") ? 2 : 1).join("/");
      if (bundledPackages.includes(name) || isInPackage(importer)) return undefined;
      if (isBuiltin(path) || Object.hasOwn(manifest.dependencies, name)) return { external: true };
      return { errors: [{ text: `${name} is not in the "dependencies" of the root package.json` }] };
    });
  },
};

function isInPackage(file: string): boolean {
  return relative(root, file).includes("node_modules");
}

const outdir = join(root, "dist");

/** Libraries share no chunk with the command, whose CommonJS shims would otherwise reach browsers. */
export async function bundle(): Promise<Output[]> {
  const builds = await Promise.all([bundleAll("command"), bundleAll("library")]);
  const files = builds.flatMap(({ outputFiles }) => outputFiles);
  const metafiles = builds.map(({ metafile }) => metafile);
  return [
    ...files.map(({ path, text }) => ({ path: relative(outdir, path), text })),
    { path: "licences.txt", text: await licencesOf(metafiles, root) },
  ];
}

function bundleAll(kind: Entry["kind"]): Promise<BuildResult<{ metafile: true; write: false }>> {
  return build({
    absWorkingDir: root,
    entryPoints: entries
      .filter((entry) => entry.kind === kind)
      .map(({ name, source }) => ({ in: source, out: name })),
    outdir,
    chunkNames: kind === "command" ? "chunks/[name]-[hash]" : "chunks/library-[hash]",
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20.19",
    // A script stays in memory, and one character beyond Latin-1 doubles its size there.
    charset: kind === "command" ? "ascii" : "utf8",
    metafile: true,
    write: false,
    plugins: [requiredBuiltins, declaredPackagesOnly],
  });
}
