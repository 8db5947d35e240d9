// Carries out a Dockerfile with no engine: each stage is a folder, and this machine's programs stand in for its base.
import { chmodSync, chownSync, cpSync, existsSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { outputOf, shellEnv } from "./checkout.ts";
import { tempDir } from "./files.ts";

export interface Stage {
  /** The folder that stands for `/`. */
  readonly root: string;
  readonly env: Record<string, string>;
  workdir: string;
  user: string;
  entrypoint: string[];
}

export interface BuildOptions {
  readonly context: string;
  /** By image name, the files that a stage copies out of it: the path there, and the one here. */
  readonly bases: Readonly<Record<string, Record<string, string>>>;
}

export const isRoot: boolean = process.getuid?.() === 0;

/** Resolves with the last stage. An instruction that it does not know is an error. */
export async function buildOutsideDocker(dockerfile: string, options: BuildOptions): Promise<Stage> {
  const context = withoutIgnored(options.context);
  const named = new Map<string, Stage>();
  let stage: Stage | undefined;
  for (const line of readFileSync(dockerfile, "utf8").replaceAll("\\\n", " ").split("\n")) {
    const [keyword = "", ...words] = line.trim().split(/\s+/);
    if (keyword === "" || keyword.startsWith("#")) continue;
    const text = words.join(" ");
    if (keyword === "FROM") {
      const [image = "", , name = ""] = words;
      stage = newStage(options.bases[image.replace(/:.*/, "")] ?? {});
      named.set(name, stage);
    } else if (!stage) throw new Error(`${keyword} comes before FROM`);
    else if (keyword === "COPY") copy(stage, words, context, named);
    else if (keyword === "RUN") await runStep(stage, text);
    else if (keyword === "WORKDIR") {
      stage.workdir = resolve(stage.workdir, text);
      mkdirSync(join(stage.root, stage.workdir), { recursive: true });
    } else if (keyword === "ENV")
      Object.assign(stage.env, Object.fromEntries(words.map((w) => w.split("="))));
    else if (keyword === "USER") stage.user = text;
    else if (keyword === "ENTRYPOINT") stage.entrypoint = JSON.parse(text);
    else if (!["LABEL", "EXPOSE", "CMD"].includes(keyword)) throw new Error(`cannot carry out: ${line}`);
  }
  if (!stage) throw new Error(`${dockerfile} has no FROM`);
  return stage;
}

function newStage(files: Record<string, string>): Stage {
  const root = tempDir();
  chmodSync(root, 0o755);
  mkdirSync(join(root, "tmp"));
  chmodSync(join(root, "tmp"), 0o1777);
  for (const [path, source] of Object.entries(files)) cpSync(source, join(root, path), { dereference: true });
  return { root, env: {}, workdir: "/", user: "0:0", entrypoint: [] };
}

function runStep({ root, workdir, env }: Stage, script: string): Promise<string> {
  const confined = script.replace(/(?<![\w.*/-])\//g, `${root}/`);
  return outputOf("sh", ["-c", confined], { cwd: join(root, workdir), env: { ...shellEnv(), ...env } });
}

function copy(stage: Stage, words: string[], context: string, named: Map<string, Stage>): void {
  const flag = (name: string): string | undefined =>
    words.find((word) => word.startsWith(`--${name}=`))?.split("=")[1];
  const from = flag("from");
  const origin = from === undefined ? context : named.get(from)?.root;
  if (!origin) throw new Error(`no stage is named ${from}`);
  const sources = words.filter((word) => !word.startsWith("--"));
  const destination = sources.pop() ?? "";
  const [uid, gid] = flag("chown")?.split(":").map(Number) ?? [];
  for (const source of sources.map((path) => join(origin, path))) {
    const name = statSync(source).isFile() && destination.endsWith("/") ? basename(source) : "";
    const target = join(stage.root, resolve(stage.workdir, destination), name);
    mkdirSync(dirname(target), { recursive: true });
    cpSync(source, target, { recursive: true, verbatimSymlinks: true });
    if (isRoot && uid !== undefined && gid !== undefined) chownSync(target, uid, gid);
  }
}

/** Knows the one form of .dockerignore that we use: `*`, then paths to let in, then names to drop at any depth. */
function withoutIgnored(context: string): string {
  const [first, ...rules] = readFileSync(join(context, ".dockerignore"), "utf8")
    .split("\n")
    .filter((line) => line !== "" && !line.startsWith("#"));
  if (first !== "*" || rules.some((rule) => !/^(!|\*\*\/)[^*]+$/.test(rule))) {
    throw new Error(".dockerignore has a rule that cannot be carried out here");
  }
  const filter = (path: string): boolean => !rules.includes(`**/${basename(relative(context, path))}`);
  const copied = tempDir();
  for (const path of rules.filter((rule) => rule.startsWith("!")).map((rule) => rule.slice(1))) {
    if (!existsSync(join(context, path))) continue;
    cpSync(join(context, path), join(copied, path), { recursive: true, filter });
  }
  return copied;
}
