const enter = "\x1b[?1049h\x1b[?25l\x1b[?7l";
const leave = "\x1b[?7h\x1b[?25h\x1b[?1049l";

/** The terminal's alternate screen. Closing it, or any exit, brings back the cursor and what was there. */
export class Screen {
  readonly #output: { write(text: string): unknown };

  constructor(output: { write(text: string): unknown }) {
    this.#output = output;
    output.write(enter);
    process.once("exit", this.close);
  }

  /** Each line is erased as it is written over, so nothing flickers. */
  draw(lines: readonly string[], height: number): void {
    const rows = Array.from({ length: height }, (_, row) => `\x1b[2K${lines[row] ?? ""}`);
    this.#output.write(`\x1b[H${rows.join("\r\n")}`);
  }

  readonly close = (): void => {
    process.off("exit", this.close);
    this.#output.write(leave);
  };
}
