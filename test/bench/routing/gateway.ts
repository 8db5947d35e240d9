import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { request } from "undici";
import { onCleanup } from "../../kit/index.ts";
import type { Choose, Target } from "./policies.ts";

const attempts = 3;

/** A streaming proxy, the same under every policy. Resolves to its base URL. */
export async function startGateway(choose: Choose): Promise<string> {
  const server = createServer((incoming, response) => {
    forward(choose, incoming, response).catch(() => response.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onCleanup(() => server.close().closeAllConnections());
  const address = server.address();
  if (typeof address !== "object" || !address) throw new Error("the gateway has no port");
  return `http://127.0.0.1:${address.port}/v1`;
}

/** Tries another site for as long as the caller has been sent nothing. */
async function forward(choose: Choose, incoming: IncomingMessage, response: ServerResponse): Promise<void> {
  const body = await buffer(incoming);
  const tried: Target[] = [];
  while (tried.length < attempts && !response.headersSent) {
    const choice = choose(tried);
    if (!choice) break;
    tried.push(choice);
    try {
      await relay(choice, body, response);
      choice.done("succeeded");
      return;
    } catch {
      choice.done("failed");
    }
  }
  if (response.headersSent) response.destroy();
  else response.writeHead(503).end();
}

async function relay({ baseUrl }: Target, body: Buffer, response: ServerResponse): Promise<void> {
  const headers = { "content-type": "application/json" };
  const answer = await request(`${baseUrl}/chat/completions`, { method: "POST", headers, body });
  if (answer.statusCode !== 200) {
    await answer.body.dump();
    throw new Error(`HTTP ${answer.statusCode}`);
  }
  for await (const chunk of answer.body) response.write(chunk);
  response.end();
}
