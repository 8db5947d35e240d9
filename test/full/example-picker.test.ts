import { expect, test } from "vitest";
import { hubToken, projectRoot, requireProgram, run, serveHttp, startRoutedFleet } from "../kit/index.ts";

test("the Python picker passes over a failing hub, picks a provider that serves, and says why not", async () => {
  const [hub] = await startRoutedFleet(1);
  const failing = await serveHttp((request) => request.destroy());
  const pick = (model, token = hubToken) =>
    run(requireProgram("python3"), ["examples/pick.py", model], {
      cwd: projectRoot,
      env: { HUBS: `${failing.url},${hub.url}`, HUB_TOKEN: token, SITE: "eu" },
    });

  const { baseUrl, servedModel } = JSON.parse((await pick("chat")).stdout);
  const answer = await fetch(`${baseUrl}/chat/completions`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ model: servedModel, messages: [{ role: "user", content: "hi" }], max_tokens: 1 }),
  });
  expect(await answer.json()).toMatchObject({ model: expect.stringMatching(/^chat-[xy]$/) });

  const failure = (text) => ({ code: 1, stderr: expect.stringContaining(`${hub.url}: ${text}`) });
  expect(await pick("retired")).toMatchObject(failure("503 No provider can take"));
  expect(await pick("nonesuch")).toMatchObject(failure("404 No provider lists"));
  expect(await pick("chat", "wrong")).toMatchObject(failure("401"));
});
