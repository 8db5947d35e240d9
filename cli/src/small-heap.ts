import { constants, PerformanceObserver } from "node:perf_hooks";
import { getHeapSpaceStatistics, type HeapSpaceInfo, setFlagsFromString } from "node:v8";
import { isObject } from "@gridsig/contract/fields";

const checkEveryMs = 1000;
const busy = { cpuMsPerCheck: 25, checks: 3 } as const;
/** The most is V8's own. A percentage takes effect one collection later, when the heap may be far larger. */
const growthPercent = { least: 25, most: 300 } as const;
/** Full collections that come closer together than `hurriedMs` win room, and those `calmMs` apart give it back. */
const room = { hurriedMs: 1000, calmMs: 10_000, leastBytes: 8 * 2 ** 20, mostBytes: 128 * 2 ** 20 } as const;
/** V8 would take four times this. With less, an agent's scrapes under way get promoted, which costs CPU. */
const youngBytes = 8 * 2 ** 20;

/** For a process that makes garbage steadily, and may come to hold much. It guides V8's growth, and caps nothing. */
export function keepSteadyHeapSmall(): void {
  growSparingly();
  holdYoungGeneration();
  makeRoomWhenHurried();
}

/** For work that comes in bursts, in which V8 would double the young generation several times between two checks. */
export function keepBurstyHeapSmall(): void {
  growSparingly();
  growYoungGenerationWhenBusy();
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

function growSparingly(): void {
  // Optimising undici's HTTP parser, for a webhook or a WebSocket, takes tens of MB at once.
  setFlagsFromString("--no-wasm-tier-up");
  setFlagsFromString("--no-wasm-dynamic-tiering");
  // The old generation would otherwise grow to as much as four times what is live before it is collected.
  setFlagsFromString(`--heap-growing-percent=${growthPercent.least}`);
  // Loading modules would take the young one to its maximum at once.
  setFlagsFromString("--semi-space-growth-factor=1");
}

function spaceNamed(name: string): HeapSpaceInfo | undefined {
  return getHeapSpaceStatistics().find(({ space_name }) => space_name === name);
}

/**
 * V8 counts buffers towards the old generation's growth. A small heap that takes in a large fleet's bytes would
 * therefore be collected without a pause.
 */
function makeRoomWhenHurried(): void {
  let roomBytes = 0;
  let collectedAt = Number.NEGATIVE_INFINITY;
  new PerformanceObserver((entries) => {
    for (const entry of entries.getEntries()) {
      const { startTime } = entry;
      const detail: unknown = "detail" in entry && entry.detail;
      if (!isObject(detail) || detail.kind !== constants.NODE_PERFORMANCE_GC_MAJOR) continue;
      const gapMs = startTime - collectedAt;
      collectedAt = startTime;
      if (gapMs < room.hurriedMs)
        roomBytes = Math.min(room.mostBytes, Math.max(room.leastBytes, 2 * roomBytes));
      else if (gapMs > room.calmMs) roomBytes /= 2;
      const wanted = Math.round((100 * roomBytes) / (spaceNamed("old_space")?.space_used_size ?? 1));
      const percent = Math.min(growthPercent.most, Math.max(growthPercent.least, wanted));
      setFlagsFromString(`--heap-growing-percent=${percent}`);
    }
  }).observe({ type: "gc" });
}

/** Its maximum can be set only on Node's command line, but whether it grows can be changed at any time. */
function holdYoungGeneration(): void {
  let factor = 1;
  setInterval(() => {
    // A young collection takes longer beside a large old generation, so there it should come less often.
    const wanted = Math.max(youngBytes, (spaceNamed("old_space")?.space_size ?? 0) / 8);
    const next = (spaceNamed("new_space")?.space_size ?? 0) < 0.75 * wanted ? 2 : 1;
    if (next !== factor) setFlagsFromString(`--semi-space-growth-factor=${next}`);
    factor = next;
  }, checkEveryMs).unref();
}

function growYoungGenerationWhenBusy(): void {
  let before = process.cpuUsage();
  let busyChecks = 0;
  setInterval(() => {
    const { user, system } = process.cpuUsage(before);
    before = process.cpuUsage();
    busyChecks = (user + system) / 1000 > busy.cpuMsPerCheck ? busyChecks + 1 : 0;
    if (busyChecks < busy.checks) return;
    busyChecks = 0;
    growYoungGeneration();
  }, checkEveryMs).unref();
}

/** V8 doubles it when enough has survived, so objects are kept alive until it is large enough, and no longer. */
function growYoungGeneration(): void {
  // It has two halves, and its statistics tell what is used and free in one.
  const isSmall = (): boolean => {
    const young = spaceNamed("new_space");
    return !!young && 2 * (young.space_used_size + young.space_available_size) < 0.75 * youngBytes;
  };
  if (!isSmall()) return;
  const pieceBytes = 32 * 1024;
  const survivors: unknown[][] = [];
  setFlagsFromString("--semi-space-growth-factor=2");
  while (isSmall() && survivors.length * pieceBytes < youngBytes) survivors.push(new Array(pieceBytes / 8));
  setFlagsFromString("--semi-space-growth-factor=1");
}
