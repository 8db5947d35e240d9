import { type Clock, version } from "@gridsig/runtime";
import { Connector } from "./connector.ts";
import { type CredentialSettings, Credentials } from "./credentials.ts";
import { Deadline } from "./deadline.ts";
import { Pool } from "./pool.ts";
import { ScrapeError } from "./scrape-error.ts";

export interface PosterSettings extends CredentialSettings {
  readonly timeoutMs: number;
}

const maxAnswerBytes = 2 ** 20;
const calledOff = new ScrapeError("connect", "the probe was called off");
const commonHeaders = { "content-type": "application/json", "user-agent": `gridsig/${version}` };

/** Sends an engine JSON requests, one at a time, each on a connection of its own. It follows no redirect. */
export class Poster {
  readonly #settings: PosterSettings;
  readonly #clock: Clock;
  readonly #credentials: Credentials;
  #deadline: Deadline | undefined;

  constructor(settings: PosterSettings, clock: Clock) {
    this.#settings = settings;
    this.#clock = clock;
    this.#credentials = new Credentials(settings, clock);
  }

  /** The body of a 200. Anything else rejects. */
  async post(url: URL, body: string): Promise<string> {
    const { timeoutMs, tls } = this.#settings;
    const deadline = new Deadline();
    this.#deadline = deadline;
    const connector = new Connector(timeoutMs, this.#clock);
    const cancel = this.#clock.after(timeoutMs, () => deadline.expire(connector.timedOut(url.hostname)));
    let pool: Pool | undefined;
    try {
      const [authorization, secureContext] = await deadline.race(
        Promise.all([this.#credentials.headers(), this.#credentials.secureContext()]),
      );
      deadline.check();
      pool = new Pool({ connector, secureContext, servername: tls?.serverName });
      return await deadline.race(answerTo(pool, url, { ...commonHeaders, ...authorization }, body));
    } finally {
      cancel();
      pool?.destroy();
      connector.close(calledOff);
    }
  }

  hangUp(): void {
    this.#deadline?.expire(calledOff);
  }
}

function answerTo(pool: Pool, url: URL, headers: Record<string, string>, body: string): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let total = 0;
    pool.send(
      url,
      { headers, body },
      {
        head({ status }) {
          if (status !== 200) throw new ScrapeError("http", `HTTP ${status}`, status);
        },
        body(bytes) {
          total += bytes.length;
          if (total > maxAnswerBytes) {
            throw new ScrapeError("body_cap", `the answer is over ${maxAnswerBytes / 2 ** 20} MiB`);
          }
          chunks.push(Buffer.from(bytes));
        },
        end: () => resolve(new TextDecoder().decode(Buffer.concat(chunks))),
        fail: reject,
      },
    );
  });
}
