type Cleanup = () => unknown;

const pending: Cleanup[] = [];

/** Runs when the current test ends, or the file if no test is running. Not for `test.concurrent`. */
export function onCleanup(cleanup: Cleanup): void {
  pending.push(cleanup);
}

/** Returns a function that undoes, newest first, all that is started from now on. */
export function cleanupScope(): () => Promise<void> {
  const mark = pending.length;
  return async () => {
    const errors: unknown[] = [];
    for (const cleanup of pending.splice(mark).reverse()) {
      try {
        await cleanup();
      } catch (error) {
        errors.push(error);
      }
    }
    if (errors.length > 0) throw new AggregateError(errors, "clean-up failed");
  };
}
