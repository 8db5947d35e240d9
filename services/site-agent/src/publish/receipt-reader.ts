import { clip, printable, type Receipt, receiptSchema, refusalReasons } from "@gridsig/contract";

export interface ExplainedRefusal {
  readonly reason: string;
  readonly count: number;
  readonly example: string;
  readonly fix: string;
}

export interface ExplainedReceipt extends Omit<Receipt, "refused"> {
  readonly refused: readonly ExplainedRefusal[];
}

const maxReceiptBytes = 64 * 1024;
const maxExampleCharacters = 256;
const fixes = new Map(Object.entries(refusalReasons).map(([reason, { fix }]) => [reason, fix]));
const unknownFix = "This agent does not know the reason: see /v1/sites on the hub, or upgrade the agent.";

export function isKnownReason(reason: string): boolean {
  return fixes.has(reason);
}

/** A receipt with its text made inert, or nothing if the payload is none. The fixes are ours, not the hub's. */
export function readReceipt(payload: Uint8Array): ExplainedReceipt | undefined {
  const receipt = receiptSchema.safeParse(jsonOf(payload)).data;
  return (
    receipt && {
      ...receipt,
      hubId: printable(receipt.hubId),
      refused: receipt.refused.map(({ reason, count, example }) => ({
        reason: printable(reason),
        count,
        example: printable(clip(example, maxExampleCharacters)),
        fix: fixes.get(reason) ?? unknownFix,
      })),
    }
  );
}

function jsonOf(payload: Uint8Array): unknown {
  if (payload.length > maxReceiptBytes) return undefined;
  try {
    return JSON.parse(new TextDecoder().decode(payload));
  } catch {
    return undefined;
  }
}
