import { join } from "node:path";
import { expect } from "vitest";
import { type Exit, runGridsig, type Service, tempDir } from "../kit/index.ts";
import { startSite, type WatchedHub, watchedHub } from "./scene.ts";

export interface EnrolledHub {
  readonly hub: WatchedHub;
  readonly state: string;
  joinFile(site: string): string;
  /** The arguments of the command that enrols the site. */
  addArgs(site: string): string[];
  add(site: string): Promise<Exit>;
  /** Starts the agent of a site that was added. */
  join(site: string): Promise<Service>;
}

/** A hub whose own broker demands TLS and a key, with these sites added. */
export async function startEnrolledHub(...sites: string[]): Promise<EnrolledHub> {
  const directory = tempDir();
  const state = join(directory, "state");
  const joinFile = (site: string): string => join(directory, `${site}.join`);
  const addArgs = (site: string): string[] => [
    "sites",
    "add",
    site,
    "--state",
    state,
    "--out",
    joinFile(site),
  ];
  const add = (site: string): Promise<Exit> => runGridsig(addArgs(site));
  const hub = await watchedHub({ args: ["--state", state] });
  for (const site of sites) expect(await add(site)).toMatchObject({ code: 0 });
  return {
    hub,
    state,
    joinFile,
    addArgs,
    add,
    join: (site) => startSite(site, { args: ["--join", joinFile(site)] }),
  };
}
