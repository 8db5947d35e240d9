import { existsSync } from "node:fs";
import { createKey } from "@gridsig/broker";
import { writePrivateFile } from "@gridsig/broker/state";
import { printable } from "@gridsig/contract";
import { UsageError } from "@gridsig/runtime";
import { parseName } from "./arguments.ts";

/** Returns the public key. */
export async function generateKey(name: string, out = `${parseName(name)}.nk`): Promise<string> {
  if (out === "" || out === "-")
    throw new UsageError("--out must be the path of a file, since a seed is secret");
  const { publicKey, seed } = createKey();
  if (existsSync(out)) throw new UsageError(`${printable(out)} exists; remove it, or choose another --out`);
  await writePrivateFile(out, `${seed}\n`);
  process.stderr.write(`Wrote the seed, which is secret, to ${printable(out)}.\n`);
  return publicKey;
}
