import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { refusalReasons } from "@gridsig/contract";
import { afterAll, expect, test } from "vitest";
import { checkFile } from "./check-file.ts";

const folder = mkdtempSync(join(tmpdir(), "gridsig-check-"));
afterAll(() => rmSync(folder, { recursive: true }));

function check(content, flags = {}) {
  writeFileSync(join(folder, "file"), content);
  const { passed, lines } = checkFile(join(folder, "file"), flags, {});
  return { passed, text: lines.join("\n").replace(`${folder}/`, "") };
}

const snapshot = (signals, fields = {}) =>
  JSON.stringify({
    site: "a",
    agentId: "x",
    seq: 1,
    intervalMs: 1000,
    providers: [{ name: "p", signals }],
    ...fields,
  });

test.each([
  ["site: a\nproviders: [{ name: p, metrics: 'h:1' }]", "an agent"],
  ['{ "site": "a", "providers": [{ "name": "p", "metrics": "h:1" }] }', "an agent"],
  ["listen: 127.0.0.1:1", "a hub"],
  ["maxSites: 3", "a hub"],
])("%j is for %s", (content, kind) => {
  expect(check(content)).toEqual({
    passed: true,
    text: expect.stringContaining(`valid settings for ${kind}`),
  });
});

test.each([
  ["stie: a\nprovders: []", "did you mean site?"],
  ["maxSite: 3", "did you mean maxSites?"],
  ["# nothing\n", "the file holds no settings"],
])("%j is refused", (content, message) => {
  expect(() => check(content)).toThrow(message);
});

test("a query, which may hold a key, is not printed", () => {
  expect(check("site: a\nproviders: [{ name: p, metrics: 'h/m?key=k' }]").text).toContain("http://h/m?*** ");
});

test("a good snapshot passes", () => {
  expect(check(snapshot({ grid_provider_ready: 1 }))).toEqual({
    passed: true,
    text: "file: a snapshot of a; a hub keeps 1 signal and refuses none\n  kept      p (Ready): 1 signal, 0 models",
  });
});

test("broken JSON is shown where it breaks", () => {
  expect(check(snapshot({ grid_provider_ready: 7 }).replace("7", "NaN")).text).toContain("NaN");
});

test("each refusal comes with its count and its fix", () => {
  const { passed, text } = check(
    snapshot({ grid_provider_ready: 1, x: 1, y: 1, grid_provider_error_ratio: 7 }),
  );
  expect(passed).toBe(false);
  expect(text).toContain("keeps 1 signal and refuses 3");
  expect(text).toMatch(/2 as name.*\n.*\n.*1 as value/);
  expect(text).toContain(refusalReasons.value.fix);
});

test.each([
  ["site", snapshot({}, { site: "Site_A" }), {}],
  ["malformed", `// saved\n${snapshot({})}`, {}],
  ["site_mismatch", snapshot({}), { site: "b" }],
  ["malformed", snapshot({}, { seq: undefined }), {}],
  ["malformed", snapshot({}).slice(0, -1), {}],
  ["malformed", Buffer.from(`\ufeff${snapshot({})}`, "utf16le"), {}],
])("a snapshot is refused whole as %s", (reason, content, flags) => {
  expect(check(content, flags)).toEqual({ passed: false, text: expect.stringContaining(`1 as ${reason}:`) });
});
