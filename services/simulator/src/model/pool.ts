import type { Cancel, Clock } from "@gridsig/runtime/clock";
import type { Profile } from "../profile.ts";
import type { Random } from "../random.ts";
import { Engine } from "./engine.ts";
import type { Ending, Sequence, SequenceListener, Work } from "./sequence.ts";

/** Why a request never reached an engine. */
export type Rejection = "invalid" | "unknown_model" | "too_long" | "unavailable" | "queue_full" | "fault";

/** All that happens in a pool. Metrics are made of this and of the engines' queues, and of nothing else. */
export interface PoolObserver {
  rejected(rejection: Rejection, model: string | undefined): void;
  accepted?(work: Work): void;
  token?(sequence: Sequence, endpoint: number): void;
  preempted?(sequence: Sequence, endpoint: number): void;
  ended(sequence: Sequence, ending: Ending, endpoint: number): void;
}

export type Submission = { readonly abort: Cancel } | { readonly rejection: Rejection };

/** A provider's endpoints, and the picker that sends each request to the least loaded. */
export class Pool {
  failRatio: number;
  readonly engines: readonly Engine[];
  readonly #profile: Profile;
  readonly #random: Random;
  readonly #observers: PoolObserver[] = [];
  #readyCount = 0;

  /** It starts with no endpoint ready. */
  constructor(profile: Profile, clock: Clock, random: Random) {
    this.failRatio = profile.failRatio;
    this.engines = Array.from({ length: profile.endpoints }, () => new Engine(profile, clock));
    this.#profile = profile;
    this.#random = random;
  }

  get ready(): readonly Engine[] {
    return this.engines.slice(0, this.#readyCount);
  }

  observe(observer: PoolObserver): void {
    this.#observers.push(observer);
  }

  /** Endpoints past the count fail what they hold. */
  setReady(count: number): void {
    this.#readyCount = count;
    for (const engine of this.engines.slice(count)) engine.failAll();
  }

  submit(work: Work, client: SequenceListener): Submission {
    // An unknown model's name is the client's text, and must not become a label.
    if (!this.#profile.models.includes(work.model)) return this.reject("unknown_model");
    if (work.promptTokens + work.outputTokens > this.#profile.kvCacheTokens) {
      return this.reject("too_long", work.model);
    }
    const [engine] = this.ready.toSorted((a, b) => a.inFlight - b.inFlight);
    if (!engine) return this.reject("unavailable", work.model);
    if (engine.full) return this.reject("queue_full", work.model);
    if (this.#random() < this.failRatio) return this.reject("fault", work.model);

    for (const observer of this.#observers) observer.accepted?.(work);
    return { abort: engine.submit(work, this.#observed(client, this.engines.indexOf(engine))) };
  }

  reject(rejection: Rejection, model?: string): Submission {
    for (const observer of this.#observers) observer.rejected(rejection, model);
    return { rejection };
  }

  #observed(client: SequenceListener, endpoint: number): SequenceListener {
    return {
      token: (sequence) => {
        for (const observer of this.#observers) observer.token?.(sequence, endpoint);
        client.token(sequence);
      },
      preempted: (sequence) => {
        for (const observer of this.#observers) observer.preempted?.(sequence, endpoint);
      },
      ended: (sequence, ending) => {
        for (const observer of this.#observers) observer.ended(sequence, ending, endpoint);
        client.ended(sequence, ending);
      },
    };
  }
}
