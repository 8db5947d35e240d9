import { messageOf } from "@gridsig/runtime";
import { Agent, request } from "undici";
import type { z } from "zod";
import { type Hop, Miss } from "./miss.ts";

/** An address, with the one token that may be sent to it. */
export interface Server {
  readonly url: string;
  readonly token?: string | undefined;
}

const dispatcher = new Agent({ maxResponseSize: 16 * 2 ** 20 });

/** Follows no redirect. */
export async function getText({ url, token }: Server, path: string, timeoutMs: number): Promise<string> {
  const { statusCode, body } = await request(url + path, {
    dispatcher,
    headers: token ? { authorization: `Bearer ${token}` } : {},
    signal: AbortSignal.timeout(timeoutMs),
  });
  if (statusCode === 200) return body.text();
  await body.dump();
  throw new Error(statusText(statusCode));
}

export async function getJson<Body>(
  hop: Hop,
  server: Server,
  path: string,
  schema: z.ZodType<Body>,
  timeoutMs: number,
): Promise<Body> {
  const failed = (why: string): Miss => new Miss(hop, `GET ${server.url}${path.split("?")[0]}: ${why}`);
  const text = await getText(server, path, timeoutMs).catch((error: unknown) => {
    throw failed(messageOf(error));
  });
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    throw failed("the answer is not that of this API");
  }
}

export function statusText(status: number): string {
  if (status === 401 || status === 403) return `HTTP ${status}; the key is missing or wrong`;
  return status >= 300 && status < 400 ? `HTTP ${status}; redirects are not followed` : `HTTP ${status}`;
}
