import { once } from "node:events";
import { beforeAll, expect, test } from "vitest";
import { hubToken, projectRoot, serveHttp, startRoutedFleet, TestProcess } from "../kit/index.ts";

let baseUrl = "";
let behave = () => {};

beforeAll(async () => {
  const standIn = await serveHttp((request, response) => behave(request, response));
  const [hub] = await startRoutedFleet(1, { "flaky-1": `${standIn.url}/1`, "flaky-2": `${standIn.url}/2` });
  const env = { HUBS: hub.url, HUB_TOKEN: hubToken, PORT: "0" };
  const proxy = new TestProcess(process.execPath, ["--import", "tsx", "examples/proxy.ts"], {
    cwd: projectRoot,
    env,
  });
  [baseUrl] = await proxy.waitForOutput(/http:\/\/127\.0\.0\.1:\d+\/v1/);
});

function post(body, signal) {
  return fetch(`${baseUrl}/chat/completions`, {
    method: "POST",
    headers: { "content-type": "application/json", authorization: "Bearer the-callers" },
    body: JSON.stringify({ messages: [{ role: "user", content: "hi" }], max_tokens: 3, ...body }),
    signal,
  });
}

test.each([false, true])("an alias is sent as the provider spells it, with stream: %s", async (stream) => {
  const response = await post({ model: "chat", stream });
  const provider = response.headers.get("x-gridsig-provider").replace("eu/", "");
  const text = await response.text();
  expect(text).toContain(`"model":"chat-${provider}"`);
  expect(text.endsWith("data: [DONE]\n\n")).toBe(stream);
});

test.each([
  ["a 500", (response) => response.writeHead(500).end()],
  ["headers and a hang-up", (response) => response.writeHead(200).write("", () => response.destroy())],
])("after %s another provider is tried, and neither sees the caller's key", async (_, fail) => {
  const seen = [];
  behave = ({ url, headers }, response) => {
    seen.push([url, headers.authorization]);
    if (seen.length === 1) fail(response);
    else response.end("second");
  };
  expect(await (await post({ model: "flaky" })).text()).toBe("second");
  expect(seen.sort()).toEqual([
    ["/1/chat/completions", undefined],
    ["/2/chat/completions", undefined],
  ]);
});

test.each(["caller", "provider"])(
  "a stream flows as it comes, and breaks when the %s leaves",
  async (who) => {
    const upstreams = [];
    behave = (_, response) => {
      upstreams.push(response);
      response.write("first");
    };
    const abort = new AbortController();
    const reader = (await post({ model: "flaky" }, abort.signal)).body.getReader();
    expect(Buffer.from((await reader.read()).value).toString()).toBe("first");
    const closed = once(upstreams[0], "close");
    if (who === "caller") abort.abort();
    else upstreams[0].destroy();
    await expect(reader.read()).rejects.toThrow();
    await closed;
    expect(upstreams).toHaveLength(1);
  },
);

test.each([
  [400, {}],
  [404, { model: "nonesuch" }],
  [413, { model: "chat", padding: "x".repeat(9 * 2 ** 20) }],
  [502, { model: "flaky" }],
  [503, { model: "retired" }],
])("it answers %i with an OpenAI error", async (status, body) => {
  behave = (_, response) => response.writeHead(500).end();
  const response = await post(body);
  expect([response.status, (await response.json()).error.type]).toEqual([status, "gateway_error"]);
});
