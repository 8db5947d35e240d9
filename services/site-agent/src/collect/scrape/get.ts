import { type BodyDecoder, decodeBody, isPlain, overCap } from "./body.ts";
import type { Receiver, Transfer } from "./connection.ts";
import type { Deadline } from "./deadline.ts";
import type { Pool } from "./pool.ts";
import { ClosedEarly, isHangUp, ScrapeError, statusFailure } from "./scrape-error.ts";

export interface Get {
  readonly pool: Pool;
  readonly headers: Readonly<Record<string, string>>;
  readonly deadline: Deadline;
  /** Of the body, once inflated. */
  readonly maxBytes: number;
  /** The bytes are lent, and may be overwritten once this returns. */
  readonly onChunk: (bytes: Buffer) => void;
  /** Asked of a body that has only the connection's closing to show that it is whole. */
  readonly looksCut?: ((lastByte: number) => boolean) | undefined;
}

/** The connection closed before any of the answer came, so asking again is safe. */
export class Unanswered extends ScrapeError {
  constructor() {
    super("connect", "the connection closed with no answer");
  }
}

const errorBody = { maxBytes: 64 * 1024, patienceMs: 250 } as const;
const maxRedirects = 3;
const redirectStatuses = new Set([301, 302, 303, 307, 308]);

/** Streams the body at `url` to `onChunk`. Redirects stay within the origin, and so do the credentials. */
export async function get(url: URL, request: Get): Promise<void> {
  let target = url;
  for (let followed = 0; ; followed++) {
    const location = await exchange(target, request);
    if (location === undefined) return;
    if (followed === maxRedirects) throw new ScrapeError("http", `more than ${maxRedirects} redirects`);
    const next = URL.canParse(location, target.href) ? new URL(location, target) : undefined;
    if (next?.protocol !== url.protocol || next.host !== url.host) {
      throw new ScrapeError("http", "redirected to another origin, which is not followed");
    }
    target = next;
  }
}

/** One request. Resolves with where it was redirected to, if it was. */
function exchange(
  url: URL,
  { pool, headers, deadline, maxBytes, onChunk, looksCut }: Get,
): Promise<string | undefined> {
  return new Promise((resolve, reject) => {
    deadline.check();
    let body: BodyDecoder | undefined;
    let isUnframed = false;
    let lastByte: number | undefined;
    const fail = (error: unknown): void => {
      reject(error);
      body?.destroy();
      transfer.destroy();
    };
    const receiver: Receiver = {
      head({ status, headers: head, endsAtClose }) {
        // A redirect's body is read and dropped, which keeps the connection for the next request.
        const redirect = redirectStatuses.has(status) ? head.get("location") : undefined;
        if (redirect === undefined && status >= 300) {
          reject(statusFailure(status));
          body = discard(transfer);
          return;
        }
        if (Number(head.get("content-length")) > maxBytes) throw overCap(maxBytes);
        const encoding = redirect === undefined ? (head.get("content-encoding") ?? "").toLowerCase() : "";
        isUnframed = endsAtClose && redirect === undefined && isPlain(encoding);
        body = decodeBody(encoding, maxBytes, transfer, {
          chunk: redirect === undefined ? onChunk : () => {},
          end: () => resolve(redirect),
          fail,
        });
      },
      body(bytes) {
        if (isUnframed) lastByte = bytes.at(-1);
        body?.write(bytes);
      },
      end() {
        if (lastByte !== undefined && looksCut?.(lastByte)) fail(new ClosedEarly());
        else body?.end();
      },
      fail: (error) => fail(!body && isHangUp(error) ? new Unanswered() : error),
    };
    const transfer = pool.send(url, { headers }, receiver);
    deadline.step(fail);
  });
}

/** Reading a short error to its end keeps the connection, whose closing is the first sign that an engine died. */
function discard(transfer: Transfer): BodyDecoder {
  const timer = setTimeout(transfer.destroy, errorBody.patienceMs).unref();
  const stop = (): void => clearTimeout(timer);
  let total = 0;
  return {
    write(bytes) {
      total += bytes.length;
      if (total > errorBody.maxBytes) transfer.destroy();
    },
    end: stop,
    destroy: stop,
  };
}
