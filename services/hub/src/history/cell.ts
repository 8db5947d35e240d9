// A cell is 16 bits, ordered so that the larger of two is the one to keep. Memory that is new holds only gaps.

export const gap = 0;

/** An outage must show, however small a part of its step it took. */
export const readiness = { ready: 1, unknown: 2, notReady: 3 } as const;

export function readinessOf(cell: number): number | null {
  if (cell === readiness.notReady) return 0;
  return cell === readiness.ready ? 1 : null;
}

interface LoadScale {
  /** NaN is a gap. */
  loadCell(value: number): number;
  /** To three digits, or to a whole number: a cell knows no more. */
  loadOf(cell: number): number | null;
}

/**
 * A load is a float32 cut to 6 bits of exponent and 10 of fraction. It spans 2^-20 to 2^44, and is exact for whole
 * numbers up to 2,048. The constants are a closure's, so that V8 folds them into the loop that records.
 */
function makeLoadScale(): LoadScale {
  const float = new Float32Array(1);
  const bits = new Int32Array(float.buffer);
  const droppedBits = 13;
  const half = 1 << (droppedBits - 1);
  const bias = (127 - 20) << 10;
  const [none, zero, largest] = [gap, 1, 0xffff];
  return {
    loadCell(value) {
      float[0] = value;
      const cell = Math.min(largest, Math.max(zero, (((bits[0] ?? 0) + half) >> droppedBits) - bias));
      return value >= 0 ? cell : none;
    },
    loadOf(cell) {
      if (cell <= zero) return cell === zero ? 0 : null;
      bits[0] = (cell + bias) << droppedBits;
      const value = float[0] ?? 0;
      let scale = 1;
      while (value * scale < 100) scale *= 10;
      return Math.round(value * scale) / scale;
    },
  };
}

export const { loadCell, loadOf } = makeLoadScale();
