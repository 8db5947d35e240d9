import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { onCleanup } from "./cleanup.ts";
import { eventually } from "./eventually.ts";
import { tempDir } from "./files.ts";
import { getText } from "./http.ts";
import { tinyModel } from "./llama-model.ts";
import { requireProgram, TestProcess } from "./process.ts";

export interface LlamaOptions {
  /** To come back where a stopped server was. */
  readonly port?: number;
  readonly slots?: number;
  readonly model?: string;
  readonly args?: readonly string[];
}

export type Llama = TestProcess & {
  /** The origin, with no path. */
  readonly url: string;
  readonly port: number;
  readonly model: string;
};

/** A real llama-server on the tiny model, with its metrics on. Resolves once it serves. */
export async function startLlama(options: LlamaOptions = {}): Promise<Llama> {
  const { port = 0, slots = 2, model = "tiny", args = [] } = options;
  const modelFile = join(tempDir(), "tiny.gguf");
  writeFileSync(modelFile, tinyModel());
  const server = new TestProcess(requireProgram("llama-server"), [
    ...["--model", modelFile, "--alias", model, "--offline", "--metrics"],
    ...["--host", "127.0.0.1", "--port", String(port)],
    ...["--parallel", String(slots), "--ctx-size", String(4096 * slots), "--threads", "1"],
    // A waiting request holds an HTTP thread, and /metrics needs one too.
    ...["--threads-http", "16"],
    // A full context then drops its oldest tokens, where it would end the answer.
    "--context-shift",
    ...args,
  ]);
  const [, url = ""] = await server.waitForOutput(/listening on (http:\/\/127\.0\.0\.1:\d+)\s/);
  await eventually(() => getText(`${url}/health`));
  return Object.assign(server, { url, port: Number(new URL(url).port), model });
}

/** Sends requests that outlast any test, however fast the machine. Returns a function that hangs up. */
export function holdRequests({ url, model }: Pick<Llama, "url" | "model">, count: number): () => void {
  const hangUp = new AbortController();
  const messages = [{ role: "user", content: "go on" }];
  const body = JSON.stringify({ model, messages, stream: true, max_tokens: 10_000_000, ignore_eos: true });
  const headers = { "content-type": "application/json" };
  for (let sent = 0; sent < count; sent++) {
    fetch(`${url}/v1/chat/completions`, { method: "POST", headers, body, signal: hangUp.signal })
      .then((response) => response.body?.pipeTo(new WritableStream()))
      // They end only when one side hangs up.
      .catch(() => {});
  }
  onCleanup(() => hangUp.abort());
  return () => hangUp.abort();
}
