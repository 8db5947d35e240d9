import { isObject } from "@gridsig/contract";

const opening = '"signals":[';
/** A list stands in the shortened text as a number from here on. No sender knows it, so none sends one itself. */
const firstMark = 2 ** 29 + Math.floor(Math.random() * 2 ** 28);

/**
 * The same as `JSON.parse`, but that equal lists of signals may be one array. They are nine tenths of a layout, and
 * the providers of one engine all have the same.
 */
export function parseLayout(text: string): unknown {
  try {
    const { shortened, lists } = withoutLists(text);
    const layout: unknown = JSON.parse(shortened);
    if (putBack(lists, layout) === lists.length) return layout;
  } catch {
    // What looked like a list was none, or the text is no JSON, as the next line will say.
  }
  return JSON.parse(text);
}

function withoutLists(text: string): { shortened: string; lists: unknown[] } {
  const lists: unknown[] = [];
  const parsed = new Map<string, unknown>();
  let shortened = "";
  let last = "";
  let end = 0;
  for (let at = text.indexOf(opening); at >= 0; at = text.indexOf(opening, end)) {
    const start = at + opening.length - 1;
    shortened += `${text.slice(end, start)}${firstMark + lists.length} `;
    end = text.indexOf("]", start) + 1 || text.length;
    const list = text.slice(start, end);
    // Comparing is cheaper than hashing.
    if (list !== last && !parsed.has(list)) parsed.set(list, JSON.parse(list));
    lists.push(list === last ? lists.at(-1) : parsed.get(list));
    last = list;
  }
  return { shortened: shortened + text.slice(end), lists };
}

/** Returns how many it found the place of. A list that was no provider's or model's has none. */
function putBack(lists: readonly unknown[], layout: unknown): number {
  let found = 0;
  for (const provider of entriesOf(layout, "providers")) {
    for (const entry of [provider, ...entriesOf(provider, "models")]) {
      const list = typeof entry.signals === "number" && lists[entry.signals - firstMark];
      if (!list) continue;
      entry.signals = list;
      found++;
    }
  }
  return found;
}

function entriesOf(parent: unknown, key: string): Record<string, unknown>[] {
  const children = isObject(parent) && parent[key];
  return Array.isArray(children) ? children.filter(isObject) : [];
}
