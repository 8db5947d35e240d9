type Cell = string | number;

const digits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const text = (cell: Cell): string => (typeof cell === "number" ? digits.format(cell) : cell);

/** As Markdown, so that a run can be laid beside the manual's figures. */
export function table(title: string, head: readonly string[], rows: readonly (readonly Cell[])[]): void {
  const lines = [head, head.map(() => "---"), ...rows].map((row) => `| ${row.map(text).join(" | ")} |`);
  console.log(`\n## ${title}\n\n${lines.join("\n")}\n`);
}

/** Says whether a figure is within its bounds. Missing a `must` fails the run. */
export function judge(what: string, figure: number, bounds: { must?: number; aim?: number }): void {
  const verdicts = Object.entries(bounds).map(
    ([kind, bound]) => `${kind} ${text(bound)}: ${figure <= bound ? "met" : "missed"}`,
  );
  console.log(`- ${what}: ${[text(figure), ...verdicts].join("; ")}`);
  if (bounds.must !== undefined && !(figure <= bounds.must)) process.exitCode = 1;
}

/** A side that dropped data did less work, and its cost cannot be compared. */
export function requireDelivered(who: string, share: number): void {
  if (!(share >= 0.99))
    throw new Error(`${who} delivered ${percent(share)} of the data; is the machine busy?`);
}

export const percent = (share: number): string => `${text(share * 100)}%`;
export const onOff = (tls: unknown): string => (tls ? "on" : "off");
