export type Hop = "engine" | "scrape" | "link" | "admission" | "collector";

/** Where the path from an engine to its figures breaks. */
export class Miss extends Error {
  readonly hop: Hop;

  constructor(hop: Hop, message: string) {
    super(message);
    this.hop = hop;
  }
}
