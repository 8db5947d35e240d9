import { valueAt } from "@gridsig/wire";

/** What a value must be, if admission is to come out as it did. With no range, it must be absent. */
type Rule = { readonly min: number; readonly max: number } | undefined;

/** A rule's number. */
export type Guard = number;

const rules: Rule[] = [];

/** For a module's own constants, never for what a peer sends. */
export function guardOf(rule: Rule): Guard {
  return rules.push(rule) - 1;
}

/** `guarded` has each slot, and after it its guard. */
export function passesGuards(values: DataView, guarded: Uint16Array): boolean {
  for (let at = 0; at < guarded.length; at += 2) {
    const value = valueAt(values, guarded[at] ?? 0);
    const rule = rules[guarded[at + 1] ?? 0];
    if (!(rule ? value >= rule.min && value <= rule.max : Number.isNaN(value))) return false;
  }
  return true;
}
