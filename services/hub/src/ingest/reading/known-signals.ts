import { modelSignals, providerSignals, type SignalSpec } from "@gridsig/contract";
import { modelSignalNumbers, providerSignalNumbers } from "@gridsig/fleet";
import { type Guard, guardOf } from "./guards.ts";

/** A signal of the catalogue, as a plan needs it. */
export interface Known {
  readonly signal: number;
  readonly spec: SignalSpec;
  readonly max: number;
  readonly valid: Guard;
}

export type Catalogue = ReadonlyMap<string, Known>;

export const providerCatalogue: Catalogue = catalogueOf(providerSignals, providerSignalNumbers);
export const modelCatalogue: Catalogue = catalogueOf(modelSignals, modelSignalNumbers);

function catalogueOf(
  specs: Readonly<Record<string, SignalSpec>>,
  numbers: ReadonlyMap<string, number>,
): Catalogue {
  return new Map(
    Object.entries(specs).map(([name, spec]) => {
      const max = spec.max ?? Number.MAX_VALUE;
      return [name, { signal: numbers.get(name) ?? -1, spec, max, valid: guardOf({ min: 0, max }) }];
    }),
  );
}
