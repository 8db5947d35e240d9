import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { projectRoot, tempDir } from "./files.ts";
import { type ProcessOptions, run } from "./process.ts";

/** The environment of a user's own shell: without what npm, and git in a hook, hand to our scripts. */
export function shellEnv(): NodeJS.ProcessEnv {
  const ofThisRun =
    /^(npm_(package|lifecycle|command|config_(local_prefix|workspace|loglevel))|GIT_(DIR|INDEX))/;
  const names = Object.keys(process.env).filter((name) => ofThisRun.test(name));
  return {
    ...Object.fromEntries(names.map((name) => [name, undefined])),
    PATH: process.env.PATH?.replace(/[^:]*node_modules[^:]*:?/g, ""),
    npm_config_prefer_offline: "true",
    npm_config_audit: "false",
    npm_config_fund: "false",
  };
}

/** The stdout of a command that has to succeed. */
export async function outputOf(program: string, args: string[], options?: ProcessOptions): Promise<string> {
  const { code, stdout, stderr } = await run(program, args, { env: shellEnv(), ...options });
  if (code !== 0) throw new Error(`${program} ${args.join(" ")} exited ${code}:\n${stdout}${stderr}`);
  return stdout;
}

/** A git repository with the working tree as its one commit: a fresh clone, uncommitted changes included. */
export async function freshCheckout(): Promise<string> {
  const cwd = tempDir();
  await outputOf("git", ["init", "--quiet"], { cwd });
  // Listed through the new repository, so that this works in a source archive too.
  const list = ["--git-dir", join(cwd, ".git"), "ls-files", "-z", "--others", "--exclude-standard"];
  const paths = (await outputOf("git", list, { cwd: projectRoot })).split("\0").slice(0, -1);
  for (const path of paths.filter((path) => existsSync(join(projectRoot, path)))) {
    cpSync(join(projectRoot, path), join(cwd, path), { recursive: true });
  }
  const author = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
  await outputOf("git", ["add", "--all"], { cwd });
  await outputOf("git", [...author, "commit", "--quiet", "--no-verify", "--message", "Working tree"], {
    cwd,
  });
  return cwd;
}
