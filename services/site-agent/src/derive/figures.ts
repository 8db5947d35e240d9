import {
  isValidValue,
  keysOf,
  type ProviderSignalName,
  type ProviderSignals,
  providerSignals,
} from "@gridsig/contract";

/** What the formulas give: a figure may be unknown, NaN or out of range. */
export type Figures = Partial<Record<ProviderSignalName, number | undefined>>;

/** The figures that a hub would admit. */
export function signalsOf(...groups: Figures[]): ProviderSignals {
  const signals: ProviderSignals = {};
  for (const figures of groups) {
    for (const name of keysOf(figures)) {
      const value = figures[name];
      if (isValidValue(providerSignals[name], value)) signals[name] = value;
    }
  }
  return signals;
}
