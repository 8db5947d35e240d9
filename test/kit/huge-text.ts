import { vllmText } from "./engine-text.ts";

/** 15 MiB of 90,000 distinct series shared among the names, and then a vLLM that runs 7 requests. */
export function hugeText(...names: string[]): Buffer {
  const rows = 90_000;
  const lineBytes = Math.ceil((15 * 2 ** 20) / rows);
  const line = (row: number): string =>
    `${`${names[Math.floor((row * names.length) / rows)]}{engine="0",model_name="m",tenant="${row}-`.padEnd(lineBytes - 5, "x")}"} 1\n`;
  const flood = Array.from({ length: rows }, (_, row) => line(row)).join("");
  return Buffer.from(flood + vllmText({ model: "m", running: 7, waiting: 0, kv: 0.5 }));
}
