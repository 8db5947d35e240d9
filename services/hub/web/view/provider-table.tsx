import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { History } from "../state/history.ts";
import type { Row } from "../state/rows.ts";
import { ColumnHeads, ProviderCells, SiteCells } from "./provider-row.tsx";

const overscanPx = 300;
const steps: Readonly<Record<string, number>> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 10,
  PageUp: -10,
  End: Infinity,
  Home: -Infinity,
};

interface Props {
  readonly rows: readonly Row[];
  readonly history: History;
  readonly onOpen: (key: string) => void;
}

/** Draws the rows near the viewport, and the one that holds the table's single tab stop. */
export function ProviderTable({ rows, history, onOpen }: Props): VNode {
  const [scrollTop, setScrollTop] = useState(0);
  const [cursor, setCursor] = useState<{ key: string }>();
  const body = useRef<HTMLTableSectionElement>(null);

  const providers = rows.filter(({ provider }) => provider);
  const at = Math.max(
    providers.findIndex(({ key }) => key === cursor?.key),
    0,
  );
  const current = providers[at];
  const [from, to] = [scrollTop - overscanPx, scrollTop + window.innerHeight + overscanPx];
  const drawn = rows.filter((row) => row === current || (row.top >= from && row.top <= to));
  const last = rows.at(-1);

  useLayoutEffect(() => {
    if (cursor) body.current?.querySelector<HTMLElement>('[tabindex="0"]')?.focus();
  }, [cursor]);

  function move(event: KeyboardEvent): void {
    const step = steps[event.key];
    if (step === undefined) return;
    event.preventDefault();
    setCursor(providers[Math.min(Math.max(at + step, 0), providers.length - 1)]);
  }

  function open(row: Row): void {
    setCursor(row);
    onOpen(row.key);
  }

  return (
    <div class="scroller" onScroll={({ currentTarget }) => setScrollTop(currentTarget.scrollTop)}>
      <table aria-label="Providers" aria-describedby="table-keys" aria-rowcount={rows.length + 1}>
        <thead>
          <ColumnHeads />
        </thead>
        <tbody ref={body} style={{ height: `${last ? last.top + last.height : 0}px` }} onKeyDown={move}>
          {drawn.map((row) => {
            const { key, index, top, height, site, provider } = row;
            const place = { "aria-rowindex": index + 2, style: { top: `${top}px`, height: `${height}px` } };
            return provider ? (
              <tr key={key} class="provider" onClick={() => open(row)} {...place}>
                <ProviderCells site={site} provider={provider} history={history} tabStop={row === current} />
              </tr>
            ) : (
              <tr key={key} class="site" {...place}>
                <SiteCells site={site} />
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}
