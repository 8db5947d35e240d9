import { startSimulator } from "@gridsig/simulator";
import { onCleanup } from "./cleanup.ts";
import { vllmText } from "./engine-text.ts";
import { eventually } from "./eventually.ts";
import { tempDir } from "./files.ts";
import { type Service, startAgent, startHub } from "./gridsig.ts";
import { getText, serveMetrics } from "./http.ts";
import { startNats } from "./nats.ts";

export const hubToken = "a-token-for-the-tests-0123456789abcdef";

/**
 * Hubs behind `hubToken`, and a site `eu` whose simulators `x` and `y` spell the model `chat` as `chat-x` and
 * `chat-y`. Each of `standIns` is one more provider, idle, with a model of its own name and the given base URL.
 */
export async function startRoutedFleet(
  hubCount: number,
  standIns: Record<string, string> = {},
): Promise<Service[]> {
  const { url: nats } = await startNats();
  const [x, y] = await Promise.all([
    startSimulator({ models: ["chat-x"] }),
    startSimulator({ models: ["chat-y"] }),
  ]);
  onCleanup(() => Promise.all([x.stop(), y.stop()]));
  const providers = [
    { name: "x", metrics: x.url, baseUrl: x.baseUrl },
    { name: "y", metrics: y.url, baseUrl: y.baseUrl },
  ];
  for (const [name, baseUrl] of Object.entries(standIns)) {
    const { url } = await serveMetrics(vllmText({ model: name, running: 0, waiting: 0, kv: 0 }));
    providers.push({ name, metrics: url, baseUrl });
  }
  const cwd = tempDir({
    tokens: hubToken,
    "hub.yaml":
      "http: { tokenFile: tokens }\nmodels: { chat: [chat-x, chat-y], retired: [old], flaky: [flaky-1, flaky-2] }",
    "agent.yaml": JSON.stringify({ providers }),
  });
  const [hubs] = await Promise.all([
    Promise.all(
      Array.from({ length: hubCount }, () => startHub({ nats, cwd, args: ["--config", "hub.yaml"] })),
    ),
    startAgent({ nats, cwd, site: "eu", providers: {}, args: ["--config", "agent.yaml"] }),
  ]);
  const headers = { authorization: `Bearer ${hubToken}` };
  for (const { url } of hubs) {
    await eventually(async () => {
      const text = await getText(`${url}/v1/signals?ready=true`, { headers });
      if (JSON.parse(text).sites[0]?.providers.length !== providers.length) throw new Error(text);
    });
  }
  return hubs;
}
