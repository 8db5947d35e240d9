import { readFileSync } from "node:fs";
import { readinessReasonNames, refusalReasonNames } from "@gridsig/contract";
import { expect, test } from "vitest";

test("the runbook has an entry for each reason, and for no other", () => {
  const runbook = readFileSync(new URL("../../../docs/runbook.md", import.meta.url), "utf8");
  const entries = [...runbook.matchAll(/^### `(\w+)`\n\n\w/gm)].map(([, reason]) => reason);
  expect(entries).toEqual([...readinessReasonNames, ...refusalReasonNames]);
});
