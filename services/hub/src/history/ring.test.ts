import fc from "fast-check";
import { expect, test } from "vitest";
import { fuzzRuns } from "../../../../test/kit/fuzz.ts";
import { gap } from "./cell.ts";
import { Ring, readyColumn, spanMs } from "./ring.ts";

const stepMs = 60_000;

test("a ring holds its last hour, however it grows, wraps and is copied", () => {
  const move = fc.record({
    steps: fc.oneof({ arbitrary: fc.nat(3), weight: 5 }, fc.nat(90)),
    cell: fc.integer({ min: 1, max: 9 }),
    isCopied: fc.boolean(),
  });
  fc.assert(
    fc.property(fc.array(move, { maxLength: 60, size: "max" }), (moves) => {
      let present = 1000;
      let ring = new Ring(2, stepMs, present * stepMs);
      const highest = new Map();
      for (const { steps, cell, isCopied } of moves) {
        present += steps;
        if (isCopied) {
          const copy = new Ring(2, stepMs, present * stepMs);
          copy.copyRow(1, ring, 1);
          ring = copy;
        }
        ring.raise(ring.indexOf(1, ring.advance(present * stepMs)) + readyColumn, cell);
        highest.set(present, Math.max(cell, highest.get(present) ?? gap));
      }
      const hour = Array.from({ length: spanMs / stepMs + 1 }, (_, ago) => present - ago);
      const row = (index) => hour.map((step) => ring.cell(index, step, readyColumn));
      expect(row(1)).toEqual(hour.map((step) => highest.get(step) ?? gap));
      expect(row(0)).toEqual(hour.map(() => gap));
    }),
    fuzzRuns(300),
  );
});
