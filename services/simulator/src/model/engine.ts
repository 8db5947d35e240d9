import type { Cancel, Clock } from "@gridsig/runtime/clock";
import type { Profile } from "../profile.ts";
import type { Ending, Sequence, SequenceListener, Work } from "./sequence.ts";

export type EngineProfile = Pick<
  Profile,
  "slots" | "queue" | "kvCacheTokens" | "prefillMsPerToken" | "decodeMsPerToken"
>;

const fullBatchSlowdown = 0.5;

interface Entry extends Sequence {
  readonly listener: SequenceListener;
}

const cachedTokens = (sequence: Sequence): number => sequence.promptTokens + sequence.generated;

/**
 * One endpoint, batching continuously: each step prefills the newcomers and gives every running request one
 * token. It holds one timer, however many requests it serves.
 */
export class Engine {
  readonly #profile: EngineProfile;
  readonly #clock: Clock;
  readonly #running: Entry[] = [];
  readonly #waiting: Entry[] = [];
  #cancelStep: Cancel | undefined;
  #paused = false;

  constructor(profile: EngineProfile, clock: Clock) {
    this.#profile = profile;
    this.#clock = clock;
  }

  get running(): readonly Sequence[] {
    return this.#running;
  }

  get waiting(): readonly Sequence[] {
    return this.#waiting;
  }

  get inFlight(): number {
    return this.#running.length + this.#waiting.length;
  }

  get full(): boolean {
    return this.inFlight >= this.#profile.slots + this.#profile.queue;
  }

  get kvCacheUsage(): number {
    return this.#cached() / this.#profile.kvCacheTokens;
  }

  /** Returns the way to abort. The work must fit in an empty cache, or it would block the queue for good. */
  submit(work: Work, listener: SequenceListener): Cancel {
    const entry: Entry = { ...work, listener, arrivedAt: this.#clock.now(), generated: 0 };
    this.#waiting.push(entry);
    this.#startStep();
    return () => this.#end(entry, "aborted");
  }

  failAll(): void {
    this.#dropStep();
    for (const entry of [...this.#running, ...this.#waiting]) this.#end(entry, "failed");
  }

  pause(): void {
    this.#paused = true;
    this.#dropStep();
  }

  resume(): void {
    this.#paused = false;
    this.#startStep();
  }

  #startStep(): void {
    if (this.#paused || this.#cancelStep || this.inFlight === 0) return;
    const { slots, prefillMsPerToken, decodeMsPerToken } = this.#profile;
    this.#preempt();
    const prefillMs = this.#admit() * prefillMsPerToken;
    const crowding = (this.#running.length - 1) / Math.max(1, slots - 1);
    const decodeMs = decodeMsPerToken * (1 + fullBatchSlowdown * crowding);
    this.#cancelStep = this.#clock.after(prefillMs + decodeMs, () => this.#finishStep());
  }

  #finishStep(): void {
    for (const entry of [...this.#running]) {
      entry.generated++;
      entry.firstTokenAt ??= this.#clock.now();
      entry.listener.token(entry);
      if (entry.generated === entry.outputTokens) this.#end(entry, "completed");
    }
    this.#cancelStep = undefined;
    this.#startStep();
  }

  #dropStep(): void {
    this.#cancelStep?.();
    this.#cancelStep = undefined;
  }

  /** The newest requests give up their cache and go back to the head of the queue, as in vLLM. */
  #preempt(): void {
    while (this.#spareTokens() < 0) {
      const victim = this.#running.pop();
      if (!victim) return;
      this.#waiting.unshift(victim);
      victim.listener.preempted?.(victim);
    }
  }

  /** First come, first served. Returns the tokens to prefill: for a preempted request, its output too. */
  #admit(): number {
    const spare = this.#spareTokens();
    let tokens = 0;
    let admitted = 0;
    for (const entry of this.#waiting) {
      if (this.#running.length === this.#profile.slots) break;
      if (tokens + cachedTokens(entry) + admitted + 1 > spare) break;
      tokens += cachedTokens(entry);
      admitted++;
      entry.scheduledAt ??= this.#clock.now();
      this.#running.push(entry);
    }
    this.#waiting.splice(0, admitted);
    return tokens;
  }

  #end(entry: Entry, ending: Ending): void {
    for (const list of [this.#running, this.#waiting]) {
      const index = list.indexOf(entry);
      if (index < 0) continue;
      list.splice(index, 1);
      entry.listener.ended(entry, ending);
      return;
    }
  }

  #cached(): number {
    return this.#running.reduce((sum, entry) => sum + cachedTokens(entry), 0);
  }

  /** What is left once every running request has its next token. */
  #spareTokens(): number {
    return this.#profile.kvCacheTokens - this.#cached() - this.#running.length;
  }
}
