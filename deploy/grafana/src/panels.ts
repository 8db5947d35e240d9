import * as common from "@grafana/grafana-foundation-sdk/common";
import * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";
import { DataqueryBuilder } from "@grafana/grafana-foundation-sdk/prometheus";
import { PanelBuilder as Stat } from "@grafana/grafana-foundation-sdk/stat";
import { PanelBuilder as StateTimeline } from "@grafana/grafana-foundation-sdk/statetimeline";
import { PanelBuilder as TimeSeries } from "@grafana/grafana-foundation-sdk/timeseries";

export const datasource: common.DataSourceRef = { type: "prometheus", uid: `\${datasource}` };

export type Panel = Stat | StateTimeline | TimeSeries;

export interface PanelSpec {
  readonly title: string;
  readonly description: string;
  /** PromQL by legend. */
  readonly queries: Readonly<Record<string, string>>;
}

export interface Scale {
  readonly unit: "short" | "s" | "percentunit" | "bytes" | "reqps" | "cps";
  readonly max?: number;
  /** Where the colour turns from green. */
  readonly limits?: Readonly<Partial<Record<"orange" | "red", number>>>;
}

function targets({ queries }: PanelSpec): DataqueryBuilder[] {
  return Object.entries(queries).map(([legend, expr], index) =>
    new DataqueryBuilder()
      .refId(String.fromCharCode(65 + index))
      .datasource(datasource)
      .expr(expr)
      .legendFormat(legend)
      .range(),
  );
}

function describe(panel: Panel, spec: PanelSpec): void {
  panel.title(spec.title).description(spec.description).datasource(datasource).targets(targets(spec));
}

function thresholds(base: string, limits: Scale["limits"] = {}): dashboard.ThresholdsConfigBuilder {
  const steps = Object.entries(limits).map(([color, value]) => ({ color, value }));
  return new dashboard.ThresholdsConfigBuilder()
    .mode(dashboard.ThresholdsMode.Absolute)
    .steps([{ color: base, value: null }, ...steps]);
}

/** The value now. Over a range, a stat would go on showing the last one that it saw. */
export function stat(spec: PanelSpec & Scale): Panel {
  const panel = new Stat();
  describe(panel, spec);
  return panel
    .targets(targets(spec).map((target) => target.instant()))
    .height(4)
    .unit(spec.unit)
    .graphMode(common.BigValueGraphMode.None)
    .reduceOptions(new common.ReduceDataOptionsBuilder().calcs(["last"]))
    .thresholds(thresholds(spec.limits ? "green" : "text", spec.limits));
}

export function graph(spec: PanelSpec & Scale): Panel {
  const panel = new TimeSeries();
  describe(panel, spec);
  if (spec.max !== undefined) panel.max(spec.max);
  if (spec.limits) {
    const dashed = common.GraphThresholdsStyleMode.Dashed;
    panel.thresholds(thresholds("green", spec.limits));
    panel.thresholdsStyle(new common.GraphThresholdsStyleConfigBuilder().mode(dashed));
  }
  const legend = new common.VizLegendOptionsBuilder()
    .showLegend(true)
    .displayMode(common.LegendDisplayMode.List)
    .placement(common.LegendPlacement.Bottom);
  const tooltip = new common.VizTooltipOptionsBuilder()
    .mode(common.TooltipDisplayMode.Multi)
    .sort(common.SortOrder.Descending);
  return panel.height(8).unit(spec.unit).min(0).spanNulls(false).legend(legend).tooltip(tooltip);
}

/** A band for each series of 0 and 1, blank where there is neither. */
export function timeline(spec: PanelSpec & { readonly one: string; readonly zero: string }): Panel {
  const panel = new StateTimeline();
  describe(panel, spec);
  const options = { 0: { text: spec.zero, color: "red" }, 1: { text: spec.one, color: "green" } };
  return panel
    .height(8)
    .spanNulls(false)
    .mergeValues(true)
    .colorScheme(new dashboard.FieldColorBuilder().mode(dashboard.FieldColorModeId.Fixed).fixedColor("gray"))
    .mappings([{ type: dashboard.MappingType.ValueToText, options }]);
}
