import { keysOf, printable, readinessReasons } from "@gridsig/contract";
import type { Inspection } from "./inspection.ts";

type Row = readonly string[];

/** An inspection for a terminal. */
export function formatInspection(inspection: Inspection): string {
  const { engine, condition, signals, sources, models, missing, skippedLines } = inspection;
  const summary: Row[] = [
    ["Engine", engine ?? "none found"],
    ["Status", `${condition.reason}: ${condition.message}`],
  ];
  if (condition.status === "False") summary.push(["Fix", readinessReasons[condition.reason].fix]);
  if (skippedLines > 0) summary.push(["Skipped", `${skippedLines} of the last scrape's lines`]);

  const signalRows = keysOf(signals).map((name) => [
    name,
    figure(signals[name]),
    sources[name]?.join(", ") ?? "",
  ]);
  const sections = [
    table(summary, ""),
    section("Signals", signalRows),
    ...models.map(({ name, signals: counters }) => {
      const rows = keysOf(counters).map((counter) => [counter, figure(counters[counter])]);
      return section(`Model ${printable(name)}`, rows);
    }),
    // With no reading at all, the status has already said why for every signal.
    section(
      "Missing",
      missing.flatMap(({ signal, why }) => (why === condition.message ? [] : [[signal, why]])),
    ),
  ];
  return `${sections.filter(Boolean).join("\n\n")}\n`;
}

function figure(value = Number.NaN): string {
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(value < 1000 ? 4 : 10)));
}

function section(title: string, rows: readonly Row[]): string {
  return rows.length === 0 ? "" : `${title}\n${table(rows, "  ")}`;
}

function table(rows: readonly Row[], indent: string): string {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const line = (row: Row): string => row.map((cell, column) => cell.padEnd(width(column))).join("  ");
  return rows.map((row) => indent + printable(line(row).trimEnd())).join("\n");
}
