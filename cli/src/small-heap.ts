import { getHeapSpaceStatistics, setFlagsFromString } from "node:v8";

const checkEveryMs = 1000;
const busy = { cpuMsPerCheck: 25, checks: 3 } as const;
const largeBytes = 64 * 2 ** 20;

interface HeapOptions {
  readonly youngMiB: number;
  /** For work that comes in bursts, in which V8 would double it several times between two checks. */
  readonly bursty?: boolean;
}

/** For a process that keeps little and makes garbage steadily. It guides V8's growth, and caps nothing. */
export function keepHeapSmall({ youngMiB, bursty = false }: HeapOptions): void {
  // Optimising undici's HTTP parser, for a webhook or a WebSocket, takes tens of MB at once.
  setFlagsFromString("--no-wasm-tier-up");
  setFlagsFromString("--no-wasm-dynamic-tiering");
  // The old generation would otherwise grow to as much as four times what is live before it is collected.
  setFlagsFromString("--heap-growing-percent=25");
  (bursty ? growYoungGenerationWhenBusy : holdYoungGeneration)(youngMiB * 2 ** 20);
}

/** For a process with much warm code and no hot loop, where inlining takes more CPU and memory than it saves. */
export function compileCheaply(): void {
  setFlagsFromString("--no-turbo-inlining");
  // Both copy a loop's body, and the time to compile grows with it.
  setFlagsFromString("--no-turbo-inline-array-builtins");
  setFlagsFromString("--no-turbo-loop-peeling");
  // Node 20 has no middle tier, and soon optimises hundreds of functions that are barely warm. Later ones lack the flag.
  if (process.versions.node.startsWith("20.")) setFlagsFromString("--interrupt-budget=300000");
}

/** Its maximum can be set only on Node's command line, but whether it grows can be changed at any time. */
function holdYoungGeneration(youngBytes: number): void {
  // Loading modules would take it to the maximum before the first check.
  let factor = 1;
  let isLarge = false;
  setFlagsFromString("--semi-space-growth-factor=1");
  setInterval(() => {
    const spaces = getHeapSpaceStatistics();
    const sizeOf = (name: string): number =>
      spaces.find(({ space_name }) => space_name === name)?.space_size ?? 0;
    // A young collection takes longer beside a large old generation, so there it should come less often.
    const wanted = Math.max(youngBytes, sizeOf("old_space") / 8);
    const next = sizeOf("new_space") < 0.75 * wanted ? 2 : 1;
    if (next !== factor) setFlagsFromString(`--semi-space-growth-factor=${next}`);
    factor = next;
    // While a large fleet joins, collecting its heap that often would take a third of a core.
    if (!isLarge && sizeOf("old_space") > largeBytes) {
      isLarge = true;
      setFlagsFromString("--heap-growing-percent=50");
    }
  }, checkEveryMs).unref();
}

function growYoungGenerationWhenBusy(youngBytes: number): void {
  setFlagsFromString("--semi-space-growth-factor=1");
  let before = process.cpuUsage();
  let busyChecks = 0;
  setInterval(() => {
    const { user, system } = process.cpuUsage(before);
    before = process.cpuUsage();
    busyChecks = (user + system) / 1000 > busy.cpuMsPerCheck ? busyChecks + 1 : 0;
    if (busyChecks < busy.checks) return;
    busyChecks = 0;
    growYoungGeneration(youngBytes);
  }, checkEveryMs).unref();
}

/** V8 doubles it when enough has survived, so objects are kept alive until it is large enough, and no longer. */
function growYoungGeneration(youngBytes: number): void {
  // It has two halves, and its statistics tell what is used and free in one.
  const isSmall = (): boolean => {
    const young = getHeapSpaceStatistics().find(({ space_name }) => space_name === "new_space");
    return !!young && 2 * (young.space_used_size + young.space_available_size) < 0.75 * youngBytes;
  };
  if (!isSmall()) return;
  const pieceBytes = 32 * 1024;
  const survivors: unknown[][] = [];
  setFlagsFromString("--semi-space-growth-factor=2");
  while (isSmall() && survivors.length * pieceBytes < youngBytes) survivors.push(new Array(pieceBytes / 8));
  setFlagsFromString("--semi-space-growth-factor=1");
}
