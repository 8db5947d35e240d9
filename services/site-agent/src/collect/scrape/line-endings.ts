const lineFeed = 0x0a;
const maxUrls = 4096;

/**
 * A body that ends with its connection may stop within a value, and 1234 would be read as 12. The missing line feed
 * shows that, but only at a URL that is known to send one: some simple exporters never do.
 */
export class LineEndings {
  readonly #endingLines = new Set<string>();

  looksCut(url: string, lastByte: number): boolean {
    if (lastByte !== lineFeed) return this.#endingLines.has(url);
    if (this.#endingLines.size > maxUrls) this.#endingLines.clear();
    this.#endingLines.add(url);
    return false;
  }
}
