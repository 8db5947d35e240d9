export const textContentType = "text/plain; version=0.0.4; charset=utf-8";

export type FamilyType = "gauge" | "counter" | "summary" | "histogram" | "untyped";

const escaped = (character: string): string => (character === "\n" ? "\\n" : `\\${character}`);

export function escapeLabelValue(value: string): string {
  return value.replace(/["\\\n]/g, escaped);
}

/** `{a="b"}`, or nothing for no labels. Values may be anyone's text; names must be the caller's own. */
export function formatLabels(labels: Readonly<Record<string, string>>): string {
  const pairs = Object.entries(labels).map(([name, value]) => `${name}="${escapeLabelValue(value)}"`);
  return pairs.length === 0 ? "" : `{${pairs.join(",")}}`;
}

export function formatValue(value: number): string {
  if (value === Infinity) return "+Inf";
  return value === -Infinity ? "-Inf" : String(value);
}

export function familyHeader(name: string, type: FamilyType, help: string): string {
  return `# HELP ${name} ${help.replace(/[\\\n]/g, escaped)}\n# TYPE ${name} ${type}\n`;
}

export function sampleLine(
  name: string,
  labels: Readonly<Record<string, string>>,
  value: number,
  timestampMs?: number,
): string {
  const stamp = timestampMs === undefined ? "" : ` ${Math.round(timestampMs)}`;
  return `${name}${formatLabels(labels)} ${formatValue(value)}${stamp}\n`;
}
