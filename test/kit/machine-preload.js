// Loaded ahead of a program by machine.ts. On SIGUSR2 it obeys the order in a file, and answers on stdout.
import { readFileSync } from "node:fs";

const SystemDate = Date;
const monotonicNow = performance.now.bind(performance);
let wallShiftMs = 0;
let pausedMs = 0;

const wallNow = () => SystemDate.now() + wallShiftMs - Math.round(pausedMs);
performance.now = () => monotonicNow() - pausedMs;
globalThis.Date = new Proxy(SystemDate, {
  construct: (target, args, newTarget) =>
    Reflect.construct(target, args.length > 0 ? args : [wallNow()], newTarget),
  get: (target, key) => (key === "now" ? wallNow : Reflect.get(target, key)),
});

const orders = {
  step(ms) {
    wallShiftMs += ms;
    return Date.now() - SystemDate.now();
  },
  pause(ms) {
    const before = monotonicNow();
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
    pausedMs += monotonicNow() - before;
    return pausedMs;
  },
  weigh() {
    // The second collection counts the buffers that the first released.
    globalThis.gc();
    globalThis.gc();
    const { heapUsed, external } = process.memoryUsage();
    return heapUsed + external;
  },
};

process.on("SIGUSR2", () => {
  const { id, order, ms } = JSON.parse(readFileSync(process.env.MACHINE_ORDER_FILE, "utf8"));
  process.stdout.write(`order ${id}: ${orders[order](ms)}\n`);
});
