import { readFileSync } from "node:fs";
import { join } from "node:path";
import { startSimulator } from "@gridsig/simulator";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { eppText, onCleanup, runGridsig, serveHttp, tempDir, tempFile } from "../kit/index.ts";

test("listed hosts become settings that pass the check, and no file is replaced unasked", async () => {
  const simulators = await Promise.all(["vllm", "sglang"].map((engine) => startSimulator({ engine })));
  for (const simulator of simulators) onCleanup(() => simulator.stop());
  const bare = await serveHttp(({ url }, response) =>
    url === "/v1/models" ? response.end('{"data":[{"id":"m"}]}') : response.writeHead(404).end(),
  );
  const other = await serveHttp((_, response) => response.end("go_goroutines 3\n"));
  const out = join(tempDir(), "agent.yaml");
  const args = ["attach", ...[...simulators, bare, other].map(({ url }) => url), "--out", out];

  const { code, stderr } = await runGridsig(args);
  expect(stderr).toContain(`skipped  127.0.0.1:${other.port}: it has no series of a known engine`);
  expect(code).toBe(0);
  const { providers } = parse(readFileSync(out, "utf8"));
  expect(providers.map(({ engine }) => engine)).toEqual(["vllm", "sglang", "openai"]);
  const [checked, again] = await Promise.all([runGridsig(["check", out]), runGridsig(args)]);
  expect(checked).toMatchObject({ code: 0 });
  expect(again).toMatchObject({ code: 2, stderr: expect.stringContaining("--force") });
});

test("a token goes to its own address alone, and into no output", async () => {
  const heard = new Set();
  const epp = await serveHttp(({ headers }, response) =>
    headers.authorization === "Bearer s3cret"
      ? response.end(eppText({ readyEndpoints: 1, averageRunning: 0, averageQueue: 0 }))
      : response.writeHead(401).end(),
  );
  const other = await serveHttp(({ headers }, response) => {
    heard.add(headers.authorization);
    response.writeHead(401).end();
  });
  const tokenFile = tempFile("token", "s3cret");
  const { stdout, stderr } = await runGridsig([
    "attach",
    epp.url,
    other.url,
    "--token-file",
    `${epp.url}=${tokenFile}`,
  ]);
  expect(parse(stdout).providers).toMatchObject([{ engine: "epp", tokenFile }]);
  expect([...heard]).toEqual([undefined]);
  expect(stdout + stderr).not.toContain("s3cret");
});
