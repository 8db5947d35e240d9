export interface ClientClock {
  /** Monotonic milliseconds. */
  now(): number;
  /** Milliseconds since the epoch, for stamps that people read. */
  wall(): number;
  /** Returns a function that cancels the task. */
  after(delayMs: number, task: () => void): () => void;
}

export const platformClock: ClientClock = {
  now: () => performance.now(),
  wall: () => Date.now(),
  after(delayMs, task) {
    const timer = setTimeout(task, delayMs);
    return () => clearTimeout(timer);
  },
};
