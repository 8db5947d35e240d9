import { readFileSync } from "node:fs";
import { join } from "node:path";
import { projectRoot } from "./files.ts";
import { getJson } from "./http.ts";

interface Target {
  readonly expr: string;
  readonly legendFormat: string;
  readonly instant: boolean;
}

interface Dashboard {
  readonly panels: { title: string; targets?: Target[] }[];
  readonly templating: { list: { name: string; query: string; allValue?: string; regex?: string }[] };
}

type Point = [time: number, value: string];
type Series = { metric: Record<string, string>; value?: Point; values?: Point[] };

/** Chosen values by variable. One that is left out is All. */
export type Selection = Readonly<Record<string, readonly string[]>>;

/**
 * The `regex` format escapes a value for a regular expression. The Prometheus data source's own format then doubles
 * each backslash for a quoted string, but by default leaves quotes alone.
 */
function formatted(values: readonly string[], format: string | undefined): string {
  const escaped = values.map((value) =>
    format === "regex"
      ? value.replace(/[$()*+./?[\\\]^{|}]/g, "\\$&")
      : value.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&").replaceAll("\\", "\\\\"),
  );
  return escaped.length > 1 ? `(${escaped.join("|")})` : escaped.join("");
}

/** Sends a committed dashboard's queries as Grafana would. It draws nothing. */
export class DashboardReader {
  readonly #dashboard: Dashboard;
  readonly #api: string;

  constructor(file: string, databaseUrl: string) {
    this.#dashboard = JSON.parse(readFileSync(join(projectRoot, "deploy/grafana", file), "utf8"));
    this.#api = `${databaseUrl}/api/v1`;
  }

  /** The values that a variable offers. */
  async options(name: string, selection: Selection = {}): Promise<string[]> {
    const variable = this.#variable(name);
    const [, selector = "", label] = /^label_values\((.+), (\w+)\)$/.exec(variable?.query ?? "") ?? [];
    const search = new URLSearchParams({ "match[]": this.#interpolate(selector, selection) });
    const { data } = await getJson<{ data: string[] }>(`${this.#api}/label/${label}/values?${search}`);
    const offered = new RegExp(variable?.regex?.slice(1, -1) ?? "");
    return data.filter((value) => offered.test(value)).sort();
  }

  /** By title and legend, what each panel shows at one moment: the newest that has surely been stored. */
  async panels(selection: Selection = {}): Promise<Record<string, Record<string, number>>> {
    const time = Math.floor(Date.now() / 1000) - 2;
    const shown: Record<string, Record<string, number>> = {};
    for (const { title, targets } of this.#dashboard.panels) {
      if (!targets) continue;
      const lines = (await Promise.all(targets.map((target) => this.#lines(target, selection, time)))).flat();
      if (new Map(lines).size < lines.length) throw new Error(`${title} repeats a legend: ${lines}`);
      shown[title] = Object.fromEntries(lines);
    }
    return shown;
  }

  async #lines(target: Target, selection: Selection, time: number): Promise<[string, number][]> {
    const query = this.#interpolate(target.expr, selection);
    const request = target.instant ? `query?time=${time}` : `query_range?start=${time - 10}&end=${time}`;
    const url = `${this.#api}/${request}&${new URLSearchParams({ query, step: "1" })}`;
    const { data } = await getJson<{ data: { result: Series[] } }>(url);
    return data.result.flatMap(({ metric, value, values }) => {
      const point = value ?? values?.find(([at]) => at === time);
      const legend = target.legendFormat.replace(/\{\{(\w+)\}\}/g, (_, label) => metric[label] ?? "");
      return point ? [[legend, Number(point[1])]] : [];
    });
  }

  #variable(name: string): Dashboard["templating"]["list"][number] | undefined {
    return this.#dashboard.templating.list.find((variable) => variable.name === name);
  }

  #interpolate(query: string, selection: Selection): string {
    return query.replace(/\$(\w+)|\$\{(\w+):(\w+)\}/g, (text, bare, braced, format) => {
      const name = bare ?? braced;
      const values = selection[name];
      // Four scrapes, at one a second.
      if (name === "__rate_interval" && !values) return "4s";
      return values ? formatted(values, format) : (this.#variable(name)?.allValue ?? text);
    });
  }
}
