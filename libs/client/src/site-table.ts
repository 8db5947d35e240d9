import type { SiteCopy } from "./site-copy.ts";

/** The freshest copy of each site among the shards, indexed by model. */
export class SiteTable {
  readonly #byName = new Map<string, SiteCopy>();
  readonly #byModel = new Map<string, Set<SiteCopy>>();

  /** Takes what each shard now holds for the site. Of equally fresh copies, the first wins. */
  update(name: string, copies: readonly (SiteCopy | undefined)[]): void {
    let freshest: SiteCopy | undefined;
    for (const copy of copies) if (!freshest || copy?.isNewerThan(freshest)) freshest = copy;
    const held = this.#byName.get(name);
    if (held === freshest) return;
    if (held) this.#remove(held);
    if (freshest) this.#add(freshest);
  }

  copy(name: string): SiteCopy | undefined {
    return this.#byName.get(name);
  }

  copies(model?: string): SiteCopy[] {
    return [...(model === undefined ? this.#byName.values() : (this.#byModel.get(model) ?? []))];
  }

  #add(copy: SiteCopy): void {
    this.#byName.set(copy.name, copy);
    for (const model of copy.models) {
      this.#byModel.set(model, (this.#byModel.get(model) ?? new Set<SiteCopy>()).add(copy));
    }
  }

  #remove(copy: SiteCopy): void {
    this.#byName.delete(copy.name);
    for (const model of copy.models) {
      const serving = this.#byModel.get(model);
      serving?.delete(copy);
      if (serving?.size === 0) this.#byModel.delete(model);
    }
  }
}
