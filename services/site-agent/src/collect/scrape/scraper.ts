import type { SecureContext } from "node:tls";
import { limits } from "@gridsig/contract";
import { ExpositionReader, LabelCache, type Wanted } from "@gridsig/exposition";
import { type Clock, systemClock, version } from "@gridsig/runtime";
import type { Names } from "@gridsig/runtime/net";
import type { Reach, ScrapeFailure, ScrapeOutcome } from "../../records.ts";
import { Batches } from "./batches.ts";
import { Connector } from "./connector.ts";
import { type CredentialSettings, Credentials } from "./credentials.ts";
import { Deadline } from "./deadline.ts";
import { get, Unanswered } from "./get.ts";
import { JsonReader } from "./json-reader.ts";
import { LineEndings } from "./line-endings.ts";
import { Pool } from "./pool.ts";
import { classify, ScrapeError } from "./scrape-error.ts";

export interface ScraperSettings extends CredentialSettings {
  /** For a whole scrape: files, name, connection, redirects and body. */
  readonly timeoutMs: number;
  /** Called when a server closes a connection that was kept for the next scrape. */
  readonly onHangUp?: (origin: string) => void;
}

export type JsonOutcome = { readonly ok: true; readonly json: unknown } | ScrapeFailure;

interface BodyReader<Outcome> {
  readonly accept: string;
  readonly maxBytes: number;
  readonly looksCut?: (lastByte: number) => boolean;
  write(bytes: Buffer): void;
  end(): Outcome;
}

/** For all providers. Larger batches save no more CPU, and keep more samples alive at once. */
const answered = new Batches(16);
const commonHeaders = { "accept-encoding": "gzip", "user-agent": `gridsig/${version}` };

/** Scrapes the endpoints of one provider. It shares no connection, credential or cache with any other. */
export class Scraper {
  readonly #settings: ScraperSettings;
  readonly #clock: Clock;
  readonly #credentials: Credentials;
  readonly #labels = new LabelCache();
  readonly #endings = new LineEndings();
  readonly #running = new Set<Deadline>();
  readonly #connector: Connector;
  #current: { readonly secureContext: SecureContext | undefined; readonly pool: Pool } | undefined;

  constructor(settings: ScraperSettings, clock: Clock = systemClock, names?: Names) {
    this.#settings = settings;
    this.#clock = clock;
    this.#connector = new Connector(settings.timeoutMs, clock, names);
    this.#credentials = new Credentials(settings, clock);
  }

  /**
   * Never rejects: every failure is an outcome. It may have to queue behind the scrapes `ahead` of it, so its
   * timeout starts anew when one of them succeeds.
   */
  scrape(
    url: string | URL,
    wanted?: Wanted,
    ahead: readonly Promise<ScrapeOutcome>[] = [],
  ): Promise<ScrapeOutcome> {
    const reader = new ExpositionReader(wanted, this.#labels);
    return this.#read<ScrapeOutcome>(
      url,
      {
        // Asked for OpenMetrics, Python's client drops the colon from a name in the samples but not in their headers.
        accept: "text/plain;version=0.0.4",
        maxBytes: limits.scrapeBodyBytes,
        looksCut: (lastByte) => this.#endings.looksCut(String(url), lastByte),
        write: (bytes) => reader.write(bytes),
        end: () => ({ ok: true, exposition: reader.end() }),
      },
      ahead,
    );
  }

  /** A small document beside the metrics, such as `/v1/models`. Never rejects. */
  getJson(url: string | URL): Promise<JsonOutcome> {
    return this.#read(url, new JsonReader());
  }

  /** For a route whose status is all its answer. Never rejects. */
  ping(url: string | URL): Promise<{ readonly ok: true } | ScrapeFailure> {
    return this.#read(url, { accept: "*/*", maxBytes: 2 ** 20, write: () => {}, end: () => ({ ok: true }) });
  }

  knock(url: string): Promise<Reach> {
    return this.#connector.knock(new URL(url));
  }

  async #read<Outcome>(
    url: string | URL,
    reader: BodyReader<Outcome>,
    ahead: readonly Promise<ScrapeOutcome>[] = [],
  ): Promise<Outcome | ScrapeFailure> {
    const deadline = new Deadline();
    const expire = (): void => deadline.expire(this.#connector.timedOut(new URL(url).hostname));
    let cancel = this.#clock.after(this.#settings.timeoutMs, expire);
    this.#running.add(deadline);
    const renew = ({ ok }: ScrapeOutcome): void => {
      if (!ok || !this.#running.has(deadline)) return;
      cancel();
      cancel = this.#clock.after(this.#settings.timeoutMs, expire);
    };
    for (const earlier of ahead) void earlier.then(renew);
    try {
      const [authorization, secureContext] = await deadline.race(
        Promise.all([this.#credentials.headers(), this.#credentials.secureContext()]),
      );
      deadline.check();
      const getBy = (pool: Pool): Promise<void> =>
        get(new URL(url), {
          pool,
          headers: { accept: reader.accept, ...commonHeaders, ...authorization },
          maxBytes: reader.maxBytes,
          deadline,
          looksCut: reader.looksCut,
          onChunk: (bytes) => reader.write(bytes),
        });
      await getBy(this.#pool(secureContext)).catch((error: unknown) => {
        if (!(error instanceof Unanswered)) throw error;
        // A server may close a kept connection just as a request arrives, and the other kept ones with it.
        const fresh = this.#newPool(secureContext);
        // Nor may a redirect reuse one.
        fresh.drain();
        return getBy(fresh).finally(() => fresh.destroy());
      });
      await answered.join();
      return reader.end();
    } catch (error) {
      return classify(error).outcome;
    } finally {
      cancel();
      this.#running.delete(deadline);
    }
  }

  /** Ends the scrapes under way, and every connection. */
  async close(): Promise<void> {
    const closed = new ScrapeError("connect", "the scrape was called off");
    for (const deadline of this.#running) deadline.expire(closed);
    this.#current?.pool.destroy();
    this.#current = undefined;
    this.#connector.close(closed);
  }

  /** Renewed certificates get new connections, while the scrapes on the old ones finish. */
  #pool(secureContext: SecureContext | undefined): Pool {
    if (this.#current && this.#current.secureContext === secureContext) return this.#current.pool;
    this.#current?.pool.drain();
    const pool = this.#newPool(secureContext, this.#settings.onHangUp);
    this.#current = { secureContext, pool };
    return pool;
  }

  #newPool(secureContext: SecureContext | undefined, onHangUp?: (origin: string) => void): Pool {
    const servername = this.#settings.tls?.serverName;
    return new Pool({ connector: this.#connector, secureContext, servername, onHangUp });
  }
}
