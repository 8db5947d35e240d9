import { printable } from "@gridsig/contract";

export type Row = readonly string[];

const gap = "  ";
/** Below this, a wrapped column reads worse than a long line. */
const narrowestColumn = 24;

/** Aligned and inert text, for rows of one length. The last column wraps to fit `width`. */
export function table(rows: readonly Row[], indent: string, width: number): string {
  const cells = rows.map((row) => row.map(printable));
  const columnWidths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  return cells
    .map((row) => {
      const leading = row.slice(0, -1).map((cell, column) => cell.padEnd(columnWidths[column] ?? 0) + gap);
      const head = indent + leading.join("");
      const room = width - head.length;
      const lines = wrap(row.at(-1) ?? "", room < narrowestColumn ? Number.POSITIVE_INFINITY : room);
      return (head + lines.join(`\n${" ".repeat(head.length)}`)).trimEnd();
    })
    .join("\n");
}

/** A word is never broken, so that a series' name can be copied. */
function wrap(text: string, width: number): string[] {
  const lines: string[] = [];
  for (const word of text.split(" ")) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + 1 + word.length <= width)
      lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(word);
  }
  return lines;
}
