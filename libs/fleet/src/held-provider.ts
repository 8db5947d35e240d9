import {
  type AdmittedProvider,
  type LastPrefill,
  type Model,
  type ModelSignals,
  modelSignalNames,
  type ProviderSignals,
  providerSignalNames,
  type ReadinessReason,
} from "@gridsig/contract";
import { rememberedPrefill, seconds } from "@gridsig/routing";
import { fixed, signalNumber } from "./column-map.ts";
import type { Columns } from "./columns.ts";

const { ready, readyEndpoints, inFlight, capacity, prefill } = signalNumber;

export type ListedModel = Readonly<Omit<Model, "signals">>;

const noModels: readonly ListedModel[] = [];

/**
 * A provider as its newest snapshot had it: its words here, and its numbers in a row of its site's columns. It is
 * overwritten in place, so that each parsed snapshot is garbage at once.
 */
export class HeldProvider {
  readonly name: string;
  engine: AdmittedProvider["engine"];
  baseUrl: string | undefined;
  reason: ReadinessReason = "Other";
  message = "";
  draining = false;
  suspect: AdmittedProvider["suspect"];
  endpoints: number | undefined;
  estimatedCapacity: number | undefined;
  overflow: true | undefined;
  modelsLeftOut: number | undefined;
  models = noModels;
  firstModelRow = 0;
  #columns: Columns;
  #row: number;

  constructor(name: string, columns: Columns, row: number) {
    this.name = name;
    this.#columns = columns;
    this.#row = row;
  }

  /** When its oldest reading was taken. Like every time held here, on the monotonic clock. */
  get readAt(): number {
    return this.#columns.fixed(fixed.readAt, this.#row);
  }

  get statusSince(): number {
    return this.#columns.fixed(fixed.statusSince, this.#row);
  }

  get ready(): number | undefined {
    return this.#columns.signal(ready, this.#row);
  }

  get readyEndpoints(): number | undefined {
    return this.#columns.signal(readyEndpoints, this.#row);
  }

  get inFlight(): number | undefined {
    return this.#columns.signal(inFlight, this.#row);
  }

  get capacity(): number | undefined {
    return this.#columns.signal(capacity, this.#row);
  }

  lastPrefill(now: number): LastPrefill | undefined {
    const secondsPerToken = this.#columns.fixed(fixed.lastPrefill, this.#row);
    if (Number.isNaN(secondsPerToken) || this.#columns.signal(prefill, this.#row) !== undefined)
      return undefined;
    return rememberedPrefill(
      secondsPerToken,
      seconds(now - this.#columns.fixed(fixed.lastPrefillAt, this.#row)),
    );
  }

  signals(): ProviderSignals {
    return this.#signalsAt(this.#row, providerSignalNames, 0);
  }

  modelSignals(model: number): ModelSignals {
    return this.#signalsAt(this.firstModelRow + model, modelSignalNames, providerSignalNames.length);
  }

  hasVerdictOf({ signals, reason, draining }: AdmittedProvider): boolean {
    return signals.grid_provider_ready === this.ready && reason === this.reason && draining === this.draining;
  }

  hasHealthOf({ suspect, endpoints, signals }: AdmittedProvider): boolean {
    return (
      suspect === this.suspect &&
      endpoints === this.endpoints &&
      signals.grid_provider_ready_endpoints === this.readyEndpoints
    );
  }

  hasModelsOf({ models }: AdmittedProvider): boolean {
    return (
      models.length === this.models.length &&
      models.every(({ name }, index) => name === this.models[index]?.name)
    );
  }

  /** All that is neither its verdict nor a signal, where it lists the same models. */
  hasDetailsOf(admitted: AdmittedProvider): boolean {
    return (
      admitted.engine === this.engine &&
      admitted.baseUrl === this.baseUrl &&
      admitted.message === this.message &&
      admitted.suspect === this.suspect &&
      admitted.endpoints === this.endpoints &&
      admitted.estimatedCapacity === this.estimatedCapacity &&
      admitted.overflow === this.overflow &&
      admitted.modelsLeftOut === this.modelsLeftOut &&
      admitted.models.every(({ contextTokens }, index) => contextTokens === this.models[index]?.contextTokens)
    );
  }

  /** Takes all but its numbers. Call it before those are written. */
  describe(admitted: AdmittedProvider): void {
    if (admitted.signals.grid_provider_ready !== this.ready)
      this.#columns.setFixed(fixed.statusSince, this.#row, Number.NaN);
    this.engine = admitted.engine;
    this.baseUrl = admitted.baseUrl;
    this.reason = admitted.reason;
    this.message = admitted.message;
    this.draining = admitted.draining;
    this.suspect = admitted.suspect;
    this.endpoints = admitted.endpoints;
    this.estimatedCapacity = admitted.estimatedCapacity;
    this.overflow = admitted.overflow;
    this.modelsLeftOut = admitted.modelsLeftOut;
    const models = admitted.models.map(({ name, contextTokens }) => ({ name, contextTokens }));
    this.models = models.length > 0 ? models : noModels;
  }

  moveTo(columns: Columns, row: number): void {
    columns.inherit(row, this.#columns, this.#row);
    this.#columns = columns;
    this.#row = row;
  }

  #signalsAt<Name extends string>(
    row: number,
    names: readonly Name[],
    first: number,
  ): Partial<Record<Name, number>> {
    const signals: Partial<Record<Name, number>> = {};
    for (const [index, name] of names.entries()) {
      const value = this.#columns.signal(first + index, row);
      if (value !== undefined) signals[name] = value;
    }
    return signals;
  }
}
