import { randomBytes } from "node:crypto";
import type { Clock } from "@gridsig/runtime";

/** Sorts by start time, so that of two healthy agents a hub stays with the older. */
export function newAgentId(clock: Clock): string {
  const started = Math.floor(clock.wall()).toString(36).padStart(9, "0");
  return `${started}-${randomBytes(4).toString("hex")}`;
}
