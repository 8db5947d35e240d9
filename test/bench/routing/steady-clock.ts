import { type Clock, systemClock } from "@gridsig/runtime/clock";

/**
 * A timer set by another's task counts from when that one was due. An engine's steps are such a chain, so on
 * a busy machine it keeps its throughput, where late timers would slow it and raise the load past the scenario's.
 */
export function steadyClock(): Clock {
  let runningDueAt: number | undefined;
  return {
    ...systemClock,
    after(delayMs, task) {
      const dueAt = (runningDueAt ?? systemClock.now()) + delayMs;
      return systemClock.after(dueAt - systemClock.now(), () => {
        runningDueAt = dueAt;
        try {
          task();
        } finally {
          runningDueAt = undefined;
        }
      });
    },
  };
}
