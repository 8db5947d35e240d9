import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { dashboardFiles } from "../../deploy/grafana/src/dashboard.ts";
import { projectRoot } from "../kit/index.ts";

const files = dashboardFiles();
const panelsOf = (name) => JSON.parse(files[name]).panels.filter(({ type }) => type !== "row");
const core = panelsOf("gridsig.json");
const all = panelsOf("gridsig-llamacpp.json");

test.each(Object.keys(files))("%s is what the code generates", (name) => {
  const committed = readFileSync(join(projectRoot, "deploy/grafana", name), "utf8");
  expect(committed, "run `npm run dashboard`").toBe(files[name]);
});

test("the second file adds three llama.cpp panels to the first, which has none", () => {
  expect(files["gridsig.json"]).not.toMatch(/llama/);
  expect(all.slice(0, -3)).toEqual(core);
  for (const { title } of all.slice(-3)) expect(title).toMatch(/^llama\.cpp/);
});

test("no panel fills a gap", () => {
  for (const { type, title, targets, fieldConfig } of all) {
    if (type === "stat") expect(targets, title).toMatchObject([{ instant: true, range: false }]);
    else expect(fieldConfig.defaults.custom.spanNulls, title).toBe(false);
    for (const { expr } of targets) expect(expr, title).not.toMatch(/vector\(|\bor\b/);
  }
});

test("panels tile the grid", () => {
  const cells = JSON.parse(files["gridsig-llamacpp.json"]).panels.flatMap(({ gridPos: { x, y, w, h } }) =>
    Array.from({ length: w * h }, (_, cell) => (y + Math.floor(cell / w)) * 24 + x + (cell % w)),
  );
  expect(cells.toSorted((a, b) => a - b)).toEqual([...cells.keys()]);
});
