import type { Cancel } from "@gridsig/runtime";
import type { FastifyReply } from "fastify";
import type { Answer } from "./answer.ts";
import { scopeOf } from "./guard.ts";
import { sendBusy } from "./problem.ts";
import { Rendering, type RenderingOptions } from "./rendering.ts";
import { sightKey } from "./scope.ts";

export const fullReadLimits = {
  /** Answers in progress. Each may hold a copy of the fleet's values, and `maxLagBytes` of text. */
  renderings: 6,
  /** Different questions that wait for one of those places. */
  questions: 16,
  /** Those that wait and those being answered. The kernel may buffer megabytes for each. */
  readers: 256,
  waitMs: 5000,
  /** While others want its place, a reader that takes nothing for this long loses it. */
  stuckMs: 2000,
} as const;

/** A question waits this long for the same answer in progress to be made, so that more readers share the next. */
const gatherMs = 1000;
/** On a hub that is short of time, each further one would slow the others, and so make room for yet another. */
const sameAtOnce = 2;
const lookEveryMs = 250;

interface Question {
  readonly render: () => Answer;
  readonly replies: Set<FastifyReply>;
  readonly askedAt: number;
}

/**
 * Bounds the large reads in progress. Readers that ask the same share one answer, but only one that begins after
 * they asked, so sharing makes no number older.
 */
export class FullReads {
  readonly #options: RenderingOptions;
  /** By URL and the sites that the reader sees, oldest first. */
  readonly #waiting = new Map<string, Question>();
  readonly #running = new Map<Rendering, { readonly key: string; readonly startedAt: number }>();
  #cancelLook: Cancel | undefined;

  constructor(options: RenderingOptions) {
    this.#options = options;
  }

  add(reply: FastifyReply, render: () => Answer): void {
    const key = `${sightKey(scopeOf(reply.request))} ${reply.request.url}`;
    if (this.#isFullFor(key)) this.#dropStuck();
    if (this.#isFullFor(key)) return void refuse(reply);
    const question = this.#waiting.get(key) ?? {
      render,
      replies: new Set(),
      askedAt: this.#options.clock.now(),
    };
    this.#waiting.set(key, question);
    question.replies.add(reply);
    reply.raw.once("close", () => question.replies.delete(reply));
    this.#advance();
  }

  #isFullFor(key: string): boolean {
    let readers = 0;
    for (const { replies } of this.#waiting.values()) readers += replies.size;
    for (const rendering of this.#running.keys()) readers += rendering.readers;
    const isOneTooMany = !this.#waiting.has(key) && this.#waiting.size >= fullReadLimits.questions;
    return readers >= fullReadLimits.readers || isOneTooMany;
  }

  #advance(): void {
    const { clock } = this.#options;
    const now = clock.now();
    for (const rendering of this.#running.keys())
      if (rendering.readers === 0) this.#running.delete(rendering);
    for (const [key, question] of this.#waiting) {
      if (question.replies.size > 0) {
        if (this.#mayStart(key, now)) this.#start(key, question, now);
        else if (now - question.askedAt >= fullReadLimits.waitMs) question.replies.forEach(refuse);
        else continue;
      }
      this.#waiting.delete(key);
    }
    if (this.#waiting.size === 0) return;
    this.#cancelLook ??= clock.after(lookEveryMs, () => {
      this.#cancelLook = undefined;
      if (this.#running.size >= fullReadLimits.renderings) this.#dropStuck();
      this.#advance();
    });
  }

  #mayStart(key: string, now: number): boolean {
    if (this.#running.size >= fullReadLimits.renderings) return false;
    const same = [...this.#running].filter(([{ made }, other]) => other.key === key && !made);
    if (same.some(([, { startedAt }]) => now - startedAt < gatherMs)) return false;
    return same.filter(([{ heldUp }]) => !heldUp).length < sameAtOnce;
  }

  #start(key: string, { render, replies }: Question, startedAt: number): void {
    const rendering = new Rendering(render, replies, "full", this.#options, () => this.#advance());
    this.#running.set(rendering, { key, startedAt });
  }

  #dropStuck(): void {
    for (const rendering of [...this.#running.keys()]) rendering.dropStuck(fullReadLimits.stuckMs);
  }
}

function refuse(reply: FastifyReply): void {
  sendBusy(reply, "Too many large reads are in progress. Ask again, or ask for fewer sites.");
}
