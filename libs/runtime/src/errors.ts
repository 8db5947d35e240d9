/** Bad usage or settings. The command prints the message alone and exits 2. */
export class UsageError extends Error {
  override readonly name = "UsageError";
}

/** A failure whose message says all there is to say. The command prints it alone and exits 1. */
export class Failure extends Error {
  override readonly name = "Failure";
}

export function messageOf(error: unknown): string {
  // Node reports a name whose addresses all failed as an AggregateError with no message.
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as ENOENT. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}
