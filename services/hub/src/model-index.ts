import type { Fleet, HeldProvider, SiteChange } from "@gridsig/fleet";
import { hasYetToListModels } from "@gridsig/routing";

/** Who lists each model, kept current from the fleet's changes. */
export class ModelIndex {
  /** By the fleet's name for the model, then by site. */
  readonly providers: Map<string, Map<string, HeldProvider[]>> = new Map();
  readonly modelsBySite: Map<string, Set<string>> = new Map();
  /** The sites with a provider that has yet to list its models. */
  readonly startingAt: Set<string> = new Set();
  /** The sites that have never been heard, or have a provider that lists no model. */
  readonly unlistedAt: Set<string> = new Set();
  readonly #fleet: Fleet;

  constructor(fleet: Fleet) {
    this.#fleet = fleet;
    fleet.on("change", (change) => this.#follow(change));
    fleet.on("policy", () => this.#indexAll());
    this.#indexAll();
  }

  #follow({ site, added, removed, models, verdicts }: SiteChange): void {
    const changes = added.length + removed.length + models.length + verdicts.length;
    // A site with no provider names none when it comes, is first heard, or goes.
    if (changes > 0 || !this.#fleet.site(site)?.snapshot?.providers.length) this.#index(site);
  }

  #indexAll(): void {
    for (const { name } of this.#fleet.sites()) this.#index(name);
  }

  #index(site: string): void {
    this.#forget(site);
    const models = new Set<string>();
    const known = this.#fleet.site(site);
    if (known && !known.snapshot) this.unlistedAt.add(site);
    const { aliasOf } = this.#fleet.policy;
    for (const held of known?.snapshot?.providers ?? []) {
      if (held.models.length === 0) this.unlistedAt.add(site);
      if (hasYetToListModels(held.models, held.reason)) this.startingAt.add(site);
      for (const { name } of held.models) {
        const model = aliasOf(name) ?? name;
        const sites = this.providers.get(model) ?? new Map<string, HeldProvider[]>();
        if (!models.has(model)) this.providers.set(model, sites.set(site, []));
        const listing = sites.get(site);
        // It may list the model under two names.
        if (listing?.at(-1) !== held) listing?.push(held);
        models.add(model);
      }
    }
    if (models.size > 0) this.modelsBySite.set(site, models);
  }

  #forget(site: string): void {
    for (const model of this.modelsBySite.get(site) ?? []) {
      const sites = this.providers.get(model);
      sites?.delete(site);
      if (sites?.size === 0) this.providers.delete(model);
    }
    this.modelsBySite.delete(site);
    this.startingAt.delete(site);
    this.unlistedAt.delete(site);
  }
}
