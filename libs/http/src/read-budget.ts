import type { Clock } from "@gridsig/runtime";

/** Does a little of a reader's work, and returns whether more can be done at once. */
export type Job = () => boolean;

/** Of the readers' time, while all kinds have work. Gateways act on the first two, so those get the most. */
const shares = { small: 4, watch: 4, full: 1 };
export type Lane = keyof typeof shares;

/** A turn of the event loop first gives admission its slice, and then gives the readers this much. */
const sliceMs = 2;
/** Node accepts one connection a turn, so a queue of them needs quick turns. Readers wait for it this long. */
const standBackMs = 8;

interface Queue {
  readonly share: number;
  readonly jobs: Set<Job>;
  /** The time that it has had, divided by its share. */
  used: number;
}

/** The one budget of all readers. However many there are, they take one slice of each turn between them. */
export class ReadBudget {
  readonly #clock: Clock;
  readonly #lanes: Record<Lane, Queue>;
  readonly #queues: readonly Queue[];
  /** The `used` of the lane that ran last. A lane that was idle starts from here, and saves nothing up. */
  #level = 0;
  #due = false;
  #accepting = false;
  #ranAt = Number.NEGATIVE_INFINITY;

  constructor(clock: Clock) {
    const queue = (lane: Lane): Queue => ({ share: shares[lane], jobs: new Set(), used: 0 });
    this.#clock = clock;
    this.#lanes = { small: queue("small"), watch: queue("watch"), full: queue("full") };
    this.#queues = Object.values(this.#lanes);
  }

  /** A job that is already waiting keeps its place. */
  schedule(lane: Lane, job: Job): void {
    const queue = this.#lanes[lane];
    queue.used = Math.max(queue.used, this.#level);
    queue.jobs.add(job);
    this.#runSoon();
  }

  connectionAccepted(): void {
    this.#accepting = true;
  }

  #runSoon(): void {
    if (this.#due) return;
    this.#due = true;
    setImmediate(() => {
      this.#due = false;
      const standsBack = this.#accepting && this.#clock.now() - this.#ranAt < standBackMs;
      this.#accepting = false;
      if (!standsBack) this.#runSlice();
      if (this.#next()) this.#runSoon();
    });
  }

  #runSlice(): void {
    let now = this.#clock.now();
    const until = now + sliceMs;
    for (let queue = this.#next(); queue && now < until; queue = this.#next()) {
      const [job] = queue.jobs;
      if (!job) break;
      queue.jobs.delete(job);
      this.#level = queue.used;
      if (job()) queue.jobs.add(job);
      const startedAt = now;
      now = this.#clock.now();
      queue.used += (now - startedAt) / queue.share;
    }
    this.#ranAt = now;
  }

  #next(): Queue | undefined {
    let next: Queue | undefined;
    for (const queue of this.#queues) {
      if (queue.jobs.size > 0 && (!next || queue.used < next.used)) next = queue;
    }
    return next;
  }
}
