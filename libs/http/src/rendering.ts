import type { ServerResponse } from "node:http";
import type { Cancel, Clock, Logger } from "@gridsig/runtime";
import type { FastifyReply } from "fastify";
import type { Answer, Head } from "./answer.ts";
import { hasRoom, writeTogether } from "./outlet.ts";
import { internalError, sendProblem } from "./problem.ts";
import type { Lane, ReadBudget } from "./read-budget.ts";

const chunkCharacters = 64 * 1024;
const stepMs = 0.5;
/** How far a reader may fall behind the quickest of those that share its answer. That much stays in memory. */
const maxLagBytes = 8 * 1024 * 1024;
/** An answer this slow would hand over stale numbers, whoever is to blame, and pins them in memory meanwhile. */
export const deadlineMs = 30_000;

/** A place in the body. */
interface Mark {
  readonly offset: number;
  next?: { readonly chunk: Buffer; readonly end: Mark } | undefined;
}

interface Reader {
  readonly reply: FastifyReply;
  at: Mark;
  movedAt: number;
}

export interface RenderingOptions {
  readonly budget: ReadBudget;
  readonly clock: Clock;
  readonly log: Logger;
}

/** Makes an answer once for all of its readers, at the pace of the quickest, and within the readers' budget. */
export class Rendering {
  readonly #options: RenderingOptions;
  readonly #lane: Lane;
  readonly #pieces: Iterator<Head | string>;
  readonly #readers = new Set<Reader>();
  readonly #onProgress: () => void;
  readonly #cancelDeadline: Cancel;
  #end: Mark = { offset: 0 };
  #start = this.#end;
  #text = "";
  #made = false;

  /** `onProgress` is called when the answer has been made, and when its last reader has gone. */
  constructor(
    render: () => Answer,
    replies: Iterable<FastifyReply>,
    lane: Lane,
    options: RenderingOptions,
    onProgress: () => void = () => {},
  ) {
    this.#options = options;
    this.#lane = lane;
    this.#pieces = lazily(render);
    this.#onProgress = onProgress;
    this.#cancelDeadline = options.clock.after(deadlineMs, () => this.#expire());
    for (const reply of replies) {
      const reader = { reply, at: this.#end, movedAt: options.clock.now() };
      this.#readers.add(reader);
      reply.raw.on("drain", this.#wake).once("close", () => this.#leave(reader));
    }
    this.#wake();
  }

  get readers(): number {
    return this.#readers.size;
  }

  get made(): boolean {
    return this.#made;
  }

  /** Whether it waits for its readers, and not for its turn. */
  get heldUp(): boolean {
    return ![...this.#readers].some(({ reply }) => hasRoom(reply.raw));
  }

  /** Drops each reader that has had something to take, and taken none of it, for so long. */
  dropStuck(forMs: number): void {
    const since = this.#options.clock.now() - forMs;
    this.#drop(({ reply, movedAt }) => movedAt <= since && !hasRoom(reply.raw));
  }

  readonly #wake = (): void => this.#options.budget.schedule(this.#lane, this.#step);

  readonly #step = (): boolean => {
    let wanted = false;
    for (const reader of this.#readers) {
      if (!hasRoom(reader.reply.raw)) continue;
      if (this.#write(reader)) return true;
      wanted = !this.#made;
    }
    if (!wanted) return false;
    try {
      this.#make();
    } catch (error) {
      this.#fail(error);
    }
    return true;
  };

  /** Returns whether there was anything to write. */
  #write(reader: Reader): boolean {
    const response: ServerResponse = reader.reply.raw;
    const { next } = reader.at;
    if (!next) return false;
    reader.at = next.end;
    reader.movedAt = this.#options.clock.now();
    const isLast = this.#made && next.end === this.#end;
    writeTogether(response, () => (isLast ? response.end(next.chunk) : response.write(next.chunk)));
    return true;
  }

  #make(): void {
    const { clock } = this.#options;
    const until = clock.now() + stepMs;
    do {
      const { done, value } = this.#pieces.next();
      if (done) this.#made = true;
      else if (typeof value === "string") this.#text += value;
      else this.#open(value);
    } while (!this.#made && this.#text.length < chunkCharacters && clock.now() < until);
    if (this.#made || this.#text.length >= chunkCharacters) this.#seal();
    if (this.#made) this.#onProgress();
  }

  #open({ status, headers }: Head): void {
    for (const { reply } of this.#readers) {
      for (const [name, value] of Object.entries({ ...reply.getHeaders(), ...headers })) {
        if (value !== undefined) reply.raw.setHeader(name, value);
      }
      reply.hijack().raw.statusCode = status;
    }
  }

  #seal(): void {
    const chunk = Buffer.from(this.#text);
    const end = { offset: this.#end.offset + chunk.length };
    this.#end.next = { chunk, end };
    this.#end = end;
    this.#text = "";
    this.#drop(({ at }) => end.offset - at.offset > maxLagBytes + chunk.length);
    this.#forgetWhatAllHave();
  }

  /** Once it is in the old heap, a dead mark would keep each later chunk alive until a full collection. */
  #forgetWhatAllHave(): void {
    const slowest = Math.min(...Array.from(this.#readers, ({ at }) => at.offset));
    for (let mark = this.#start; mark.next && mark.offset < slowest; mark = this.#start) {
      this.#start = mark.next.end;
      mark.next = undefined;
    }
  }

  #expire(): void {
    const keptUp = [...this.#readers].find(({ reply }) => hasRoom(reply.raw));
    if (keptUp) {
      this.#options.log.warn(
        { route: keptUp.reply.request.routeOptions.url, fix: "give this process more CPU, or ask for less" },
        `an answer could not be made in ${deadlineMs / 1000} s, and was broken off`,
      );
    }
    this.#drop(() => true);
  }

  #fail(error: unknown): void {
    this.#options.log.error({ err: error }, "request failed");
    this.#made = true;
    // An answer that has begun is broken off, so that no reader takes it for whole.
    this.#drop(({ reply }) => reply.sent);
    for (const { reply } of this.#readers) sendProblem(reply, 500, internalError);
  }

  #drop(isDropped: (reader: Reader) => boolean): void {
    for (const reader of this.#readers) {
      if (!isDropped(reader)) continue;
      reader.reply.raw.destroy();
      this.#leave(reader);
    }
  }

  #leave(reader: Reader): void {
    reader.at = { offset: 0 };
    if (!this.#readers.delete(reader) || this.#readers.size > 0) return;
    this.#cancelDeadline();
    this.#onProgress();
  }
}

function* lazily(render: () => Answer): Generator<Head | string> {
  yield* render();
}
