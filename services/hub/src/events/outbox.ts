import { Backlog } from "./backlog.ts";
import type { Sighting } from "./site-history.ts";
import type { Head, StoredLog } from "./stored-log.ts";
import { nextStep } from "./transitions.ts";

export type Store = Pick<StoredLog, "head" | "append">;

type Pending = Omit<Sighting, "steps">;

const sitesAtOnce = 16;
const writesPerTurn = 64;

/**
 * What waits to be stored. Each sighting is held against the site's last stored record, not against this hub's
 * memory, so it adds only what no hub has recorded yet.
 */
export class Outbox {
  readonly #sites = new Map<string, Backlog<Pending>>();

  get empty(): boolean {
    return this.#sites.size === 0;
  }

  push(sighting: Pending): void {
    const backlog = this.#sites.get(sighting.site) ?? new Backlog();
    this.#sites.set(sighting.site, backlog);
    backlog.push(sighting);
  }

  forget(site: string): void {
    this.#sites.delete(site);
  }

  /** Gives each waiting site a turn. What is not stored, or fails, stays for the next call. */
  async flush(store: Store): Promise<void> {
    const waiting = [...this.#sites];
    for (let start = 0; start < waiting.length; start += sitesAtOnce) {
      const turns = waiting.slice(start, start + sitesAtOnce).map(async ([site, backlog]) => {
        await write(backlog, await store.head(site), store);
        if (!backlog.first && this.#sites.get(site) === backlog) this.#sites.delete(site);
      });
      const failed = (await Promise.allSettled(turns)).find((turn) => turn.status === "rejected");
      if (failed) throw failed.reason;
    }
  }
}

async function write(backlog: Backlog<Pending>, from: Head, store: Store): Promise<void> {
  let head: Head | undefined = from;
  for (let writes = 0; head && backlog.first && writes < writesPerTurn; writes++) {
    const sighting: Pending = backlog.first;
    // A site that was steady for a week has no record left.
    const step = nextStep(head.standing ?? sighting.before, sighting);
    if (step) head = await store.append(step, head.seq);
    if (!step || (head && sighting.finding.type === "dropped")) backlog.remove(sighting);
  }
}
