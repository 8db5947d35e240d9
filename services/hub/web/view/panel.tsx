import type { ComponentChildren, VNode } from "preact";

interface PanelProps {
  readonly title: string;
  readonly aside?: ComponentChildren;
  readonly children: ComponentChildren;
}

export function Panel({ title, aside, children }: PanelProps): VNode {
  return (
    <section class="panel" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

const maxItems = 50;

interface ListProps<Item> {
  readonly items: readonly Item[];
  readonly empty: string;
  readonly class?: string;
  readonly children: (item: Item) => VNode;
}

/** Draws the first items, and counts the rest. */
export function List<Item>({ items, empty, class: kind = "", children: draw }: ListProps<Item>): VNode {
  if (items.length === 0) return <p class="empty">{empty}</p>;
  return (
    <ul class={`list ${kind}`}>
      {items.slice(0, maxItems).map(draw)}
      {items.length > maxItems && <li class="unknown">and {items.length - maxItems} more</li>}
    </ul>
  );
}
