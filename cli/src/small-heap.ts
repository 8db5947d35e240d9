import { setFlagsFromString } from "node:v8";

const flags = [
  // Optimising undici's HTTP parser takes 30 MB at once, and the parser is under 1% of the agent's time.
  "--no-wasm-tier-up",
  "--no-wasm-dynamic-tiering",
  // The young generation would grow to 32 MB, and dead socket buffers would wait for it to fill.
  "--semi-space-growth-factor=1",
  // On a large machine, the old generation would grow to four times what is live before it is collected.
  "--heap-growing-percent=60",
];

/**
 * Trades a little CPU for memory, in a process that keeps little and makes garbage steadily. None of these
 * caps the heap. Call it before loading the service, since a young generation that has grown stays so.
 */
export function keepHeapSmall(): void {
  for (const flag of flags) setFlagsFromString(flag);
}
