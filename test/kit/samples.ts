import { getText } from "./http.ts";

export type Labels = Readonly<Record<string, string>>;

export interface Sample {
  readonly name: string;
  readonly labels: Labels;
  readonly value: number;
  readonly timestampMs?: number;
}

/** Prometheus text, read strictly and without the product's reader, so that the two cannot share a mistake. */
export class Samples {
  readonly all: readonly Sample[];

  constructor(text: string) {
    const lines = text.split("\n").filter((line) => line !== "" && !line.startsWith("#"));
    this.all = lines.map(parseSample);
  }

  /** The samples of that name that have at least these labels. */
  select(name: string, labels: Labels = {}): Sample[] {
    const wanted = Object.entries(labels);
    return this.all.filter(
      (sample) => sample.name === name && wanted.every(([key, value]) => sample.labels[key] === value),
    );
  }

  /** The value of the one such sample, or `undefined` if there is none. */
  value(name: string, labels: Labels = {}): number | undefined {
    const found = this.select(name, labels);
    if (found.length > 1) throw new Error(`${found.length} samples match ${name}${JSON.stringify(labels)}`);
    return found[0]?.value;
  }
}

/** Reads `url`, or its /metrics if it has no path. */
export async function scrape(url: string, init?: RequestInit): Promise<Samples> {
  return new Samples(
    await getText(new URL(url).pathname === "/" ? new URL("/metrics", url).href : url, init),
  );
}

const label = /(\w+)="((?:[^"\\]|\\[\\"n])*)",?/g;
const sampleLine = new RegExp(
  `^(?<name>[\\w:]+)(?:\\{(?<pairs>(?:${label.source})*)\\})? (?<value>\\S+)(?: (?<stamp>-?\\d+))?$`,
);

function parseSample(line: string): Sample {
  const { name, pairs = "", value, stamp } = sampleLine.exec(line)?.groups ?? {};
  if (!name || !value) throw new Error(`not a sample: ${line}`);
  const unescaped = (text = ""): string => text.replace(/\\(.)/g, (_, next) => (next === "n" ? "\n" : next));
  return {
    name,
    labels: Object.fromEntries([...pairs.matchAll(label)].map(([, key, text]) => [key, unescaped(text)])),
    value: Number(value.replace("Inf", "Infinity")),
    ...(stamp && { timestampMs: Number(stamp) }),
  };
}
