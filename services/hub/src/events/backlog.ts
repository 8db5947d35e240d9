import type { Finding, Observation } from "./transitions.ts";

/** More than there are topics, so that a full backlog always holds something that a later entry repeats. */
const maxWaiting = 32;

/** One site's observations, waiting their turn. When full it gives up steps on the way, never the outcome. */
export class Backlog<Entry extends Observation> {
  readonly #entries: Entry[] = [];

  get first(): Entry | undefined {
    return this.#entries[0];
  }

  push(entry: Entry): void {
    const entries = this.#entries;
    entries.push(entry);
    if (entries.length <= maxWaiting) return;
    const topics = entries.map(({ finding }) => topicOf(finding));
    const repeated = topics.findIndex((topic, index) => topics.lastIndexOf(topic) > index);
    const [lost] = entries.splice(repeated, 1);
    if (lost && !entries.some(({ finding }) => finding.type === "dropped")) {
      entries.splice(repeated, 0, { ...lost, finding: { type: "dropped" } });
    }
  }

  remove(entry: Entry): void {
    const index = this.#entries.indexOf(entry);
    if (index >= 0) this.#entries.splice(index, 1);
  }
}

function topicOf(finding: Finding): string {
  return finding.type === "refusing" ? `refusing ${finding.reason}` : finding.type;
}
