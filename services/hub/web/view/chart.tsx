import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import { historySeconds, type Series } from "../state/history.ts";
import type { Format } from "./format.ts";
import { Value } from "./marks.tsx";

const height = 104;
const secondsAgo = Array.from({ length: historySeconds }, (_, index) => index + 1 - historySeconds);

interface Props {
  readonly title: string;
  readonly series: Series;
  readonly format: Format;
  /** The least that the vertical axis reaches. */
  readonly atLeast: number;
}

export function Chart({ title, series, format, atLeast }: Props): VNode {
  const frame = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | undefined>(undefined);

  useEffect(() => {
    const element = frame.current;
    if (!element) return undefined;
    const chart = new uPlot(optionsFor(element, format, atLeast), [secondsAgo, []], element);
    const resizes = new ResizeObserver(() => chart.setSize({ width: element.clientWidth, height }));
    resizes.observe(element);
    plot.current = chart;
    return () => {
      resizes.disconnect();
      chart.destroy();
    };
  }, [format, atLeast]);
  useEffect(() => plot.current?.setData([secondsAgo, series]), [series]);

  return (
    <figure>
      <figcaption class="pair">
        {title} <Value of={series.at(-1)} as={format} />
      </figcaption>
      <div class="chart" ref={frame} aria-hidden="true" />
    </figure>
  );
}

function optionsFor(element: HTMLElement, format: Format, atLeast: number): uPlot.Options {
  // A canvas knows no style sheet, so its colours are read at each draw and follow the theme.
  const colour = (name: string) => (): string => getComputedStyle(element).getPropertyValue(name);
  const axis = {
    stroke: colour("--muted"),
    font: "11px system-ui, sans-serif",
    ticks: { show: false },
    grid: { stroke: colour("--line"), width: 1 },
  };
  return {
    width: element.clientWidth,
    height,
    padding: [8, 14, 0, 0],
    legend: { show: false },
    cursor: { show: false },
    scales: { x: { time: false }, y: { range: (_plot, _min, max) => [0, Math.max(max ?? 0, atLeast)] } },
    axes: [
      { ...axis, size: 22, values: (_plot, ticks) => ticks.map((tick) => (tick ? `${tick} s` : "now")) },
      { ...axis, size: 52, space: 22, values: (_plot, ticks) => ticks.map(format) },
    ],
    series: [{}, { stroke: colour("--accent"), fill: colour("--wash"), width: 1.5, points: { show: false } }],
  };
}
