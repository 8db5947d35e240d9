/** Bounds a map by dropping the entries that were added first. */
export function dropOldest<Key>(map: Map<Key, unknown>, keep: number): void {
  if (map.size <= keep) return;
  for (const key of [...map.keys()].slice(0, map.size - keep)) map.delete(key);
}
