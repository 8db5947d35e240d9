import { execFile } from "node:child_process";
import { clip, limits, printable, quote } from "@gridsig/contract";
import { Failure, UsageError } from "@gridsig/runtime/errors";
import { type Reader, readerOver } from "@gridsig/site-agent/identify";

export type Answer = { readonly body: string } | { readonly error: string };

const listTimeoutMs = 60_000;
const listBytes = 256 * 1024 * 1024;
/** What kubectl may take to start and log in, beyond the request itself. */
const startMs = 15_000;

function kubectl(args: readonly string[], timeoutMs: number, maxBuffer: number): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const options = { timeout: timeoutMs + startMs, maxBuffer, killSignal: "SIGKILL" } as const;
    execFile("kubectl", args, options, (error, body, stderr) => {
      if (!error) resolve({ body });
      else if (error.code === "ENOENT")
        reject(new Failure("kubectl is not on PATH; install it, or list hosts"));
      else {
        const said = error.killed ? "no answer in time" : stderr.trim().split("\n").at(-1) || error.message;
        resolve({ error: printable(clip(said, 300)) });
      }
    }).stdin?.end();
  });
}

export function chooseContext(contexts: readonly string[], asked: string | undefined): string {
  const [only, ...others] = contexts;
  if (only === undefined)
    throw new UsageError("there is no Kubernetes context; set KUBECONFIG, or list hosts");
  if (asked === undefined && others.length === 0) return only;
  if (asked !== undefined && contexts.includes(asked)) return asked;
  const problem = asked === undefined ? "there are several contexts" : `there is no context ${quote(asked)}`;
  throw new UsageError(`${problem}; give --context one of: ${contexts.map(printable).join(", ")}`);
}

/** One context of the user's kubeconfig. All that it can do is GET. */
export class Cluster {
  readonly context: string;

  private constructor(context: string) {
    this.context = context;
  }

  static async open(asked: string | undefined): Promise<Cluster> {
    const answer = await kubectl(["config", "get-contexts", "--output=name"], 0, listBytes);
    if ("error" in answer) throw new Failure(`cannot read the kubeconfig: ${answer.error}`);
    return new Cluster(chooseContext(answer.body.split(/\r?\n/).filter(Boolean), asked));
  }

  get(path: string, timeoutMs = listTimeoutMs, maxBytes = listBytes): Promise<Answer> {
    const flags = [`--context=${this.context}`, `--request-timeout=${timeoutMs}ms`];
    return kubectl(["get", `--raw=${path}`, ...flags], timeoutMs, maxBytes);
  }

  /** Reads a pod's port through the API server, which keeps the user's login to itself. */
  proxy(namespace: string, pod: string, port: number, timeoutMs: number): Reader {
    const base = `/api/v1/namespaces/${encodeURIComponent(namespace)}/pods/${encodeURIComponent(pod)}:${port}/proxy`;
    return readerOver(async ({ pathname }) => {
      const answer = await this.get(base + pathname, timeoutMs, limits.scrapeBodyBytes);
      if ("body" in answer) return answer.body;
      // kubectl tells the status only in words.
      const { error: message } = answer;
      if (message.includes("pods/proxy")) {
        return { ok: false, result: "connect", message: "this user may not get pods/proxy; try --direct" };
      }
      if (/must be logged in|\((Unauthorized|Forbidden)\)/.test(message)) {
        return { ok: false, result: "unauthorized", message: "it asks for a token" };
      }
      if (/\(NotFound\)/.test(message)) return { ok: false, result: "http", message, httpStatus: 404 };
      if (/\(InternalError\)/.test(message)) return { ok: false, result: "http", message, httpStatus: 500 };
      return { ok: false, result: "connect", message };
    });
  }
}
