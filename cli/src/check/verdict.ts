export interface Verdict {
  readonly passed: boolean;
  readonly lines: readonly string[];
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}
