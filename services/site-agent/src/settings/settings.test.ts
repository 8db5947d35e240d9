// biome-ignore-all lint/suspicious/noTemplateCurlyInString: settings files name variables this way
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { UsageError } from "@gridsig/runtime";
import { afterAll, describe, expect, test } from "vitest";
import { loadAgentSettings } from "./index.ts";

const folder = mkdtempSync(join(tmpdir(), "gridsig-settings-"));
const config = join(folder, "agent.yaml");
writeFileSync(join(folder, "token"), "secret\n");
afterAll(() => rmSync(folder, { recursive: true }));

const base = "site: eu-west\nproviders:\n  - name: chat\n    metrics: localhost:8000\n";
const withMetrics = (metrics) => base.replace("localhost:8000", metrics);
const names = (count) => Array.from({ length: count }, (_, index) => `n${index}`);
const withProviders = (count) =>
  `site: a\nproviders:\n${names(count)
    .map((name) => `  - { name: ${name}, metrics: "h:1" }\n`)
    .join("")}`;

function load(yaml, flags = {}, env = {}) {
  if (yaml === undefined) return loadAgentSettings(flags, env);
  writeFileSync(config, yaml);
  return loadAgentSettings({ config, ...flags }, env);
}

function messageFor(yaml, flags = {}, env = {}) {
  try {
    load(yaml, flags, env);
  } catch (error) {
    expect(error).toBeInstanceOf(UsageError);
    return error.message.replaceAll(`${folder}/`, "");
  }
  return expect.unreachable("the settings were accepted");
}

describe("good settings", () => {
  test("take defaults", () => {
    expect(load(base)).toEqual({
      site: "eu-west",
      listen: { host: "127.0.0.1", port: 8471 },
      intervalMs: 1000,
      providers: [
        { name: "chat", metrics: ["http://localhost:8000/metrics"], engine: "auto", timeoutMs: 2000 },
      ],
    });
  });

  test.each([
    ["http://h:8000/", "http://h:8000/metrics"],
    ["http://h:8000/v1", "http://h:8000/metrics"],
    ["https://h/team/v1/", "https://h/team/metrics"],
    ["h:8000/metrics/", "http://h:8000/metrics"],
    ["h:8000/v1/metrics", "http://h:8000/v1/metrics"],
    ["HTTP://H/stats?format=prometheus", "http://h/stats?format=prometheus"],
    ['"[::1]:8000"', "http://[::1]:8000/metrics"],
  ])("read the metrics address %s", (typed, url) => {
    expect(load(withMetrics(typed)).providers[0].metrics).toEqual([url]);
  });

  test("keep what looks like a number as typed, and read a quoted number", () => {
    const yaml = `${base.replace("eu-west", "007")}    models: [3.10, 1e3]\n    maxRunning: "32"\n    pool:\n`;
    expect(load(yaml)).toMatchObject({
      site: "007",
      providers: [{ models: ["3.10", "1e3"], maxRunning: 32, pool: undefined }],
    });
  });

  test("share settings through anchors", () => {
    const yaml =
      "site: a\nproviders:\n  - &one { name: a, metrics: h, timeout: 5s }\n  - { <<: *one, name: b }\n";
    expect(load(yaml).providers[1]).toMatchObject({ name: "b", timeoutMs: 5000 });
  });

  test("reach the limits", () => {
    expect(load(withProviders(64)).providers).toHaveLength(64);
    expect(load(`${base}    models: [${names(16)}]\n`).providers[0].models).toHaveLength(16);
  });

  test("come from a flag, then a variable, then the file", () => {
    expect(load(base, { site: "flag" }, { GRIDSIG_SITE: "variable" }).site).toBe("flag");
    expect(load(base, {}, { GRIDSIG_SITE: "variable" }).site).toBe("variable");
    expect(load(base, {}, { GRIDSIG_SITE: "", GRIDSIG_NATS_PORT: "tcp://10.0.0.1:4222" })).toEqual(
      load(base),
    );
  });

  test("come from variables alone", () => {
    const env = { GRIDSIG_SITE: "a", GRIDSIG_NATS: "x, y:1", GRIDSIG_PROVIDER: "p=h:1\nq=h:2, maxRunning=4" };
    expect(load(undefined, {}, env)).toMatchObject({
      nats: { servers: ["nats://x:4222", "nats://y:1"] },
      providers: [{ name: "p" }, { name: "q", maxRunning: 4 }],
    });
  });

  test("take lists and nested keys in --provider", () => {
    const provider = ["chat=a:1,b:2,models=x,y,tls.serverName=n,staleAfter=1m30s"];
    expect(load(base, { provider }).providers).toMatchObject([
      {
        metrics: ["http://a:1/metrics", "http://b:2/metrics"],
        models: ["x", "y"],
        tls: { serverName: "n" },
        staleAfterMs: 90_000,
      },
    ]);
  });

  test("find a file's paths from its folder, and a flag's from the working directory", () => {
    const token = join(folder, "token");
    expect(load(`${base}    tokenFile: token\n`).providers[0].tokenFile).toBe(token);
    expect(load(base, { provider: [`a=h:1,tokenFile=${relative(".", token)}`] }).providers[0].tokenFile).toBe(
      token,
    );
  });

  test("fill in variables, as text and only once", () => {
    const settings = load(`${base}    pool: a-\${POOL}-$\${KEPT}\n`, {}, { POOL: "x: ${Y}" });
    expect(settings.providers[0].pool).toBe("a-x: ${Y}-${KEPT}");
  });

  test("may listen beyond loopback with --insecure", () => {
    expect(load(base, { listen: ":0", insecure: true }).listen).toEqual({ host: "0.0.0.0", port: 0 });
  });
});

describe("bad settings get one message", () => {
  test.each([
    [base.replace("providers", "provider"), ":2: provider is not a setting; did you mean providers?"],
    [
      `${base}    max_running: 3\n`,
      ":5: providers[0].max_running is not a setting; did you mean maxRunning?",
    ],
    [`${base}colour: red\n`, ":5: colour is not a setting; the settings here are site, joinFile, listen,"],
    [
      base.replace("eu-west", "Site_A"),
      ':1: site is "Site_A"; it must be a DNS-1123 label: 1 to 63 of a-z, 0-9 and "-", with no "-" at either end, such as "site-a"',
    ],
    [
      base.replace("site: eu-west\n", ""),
      ": site is missing; set it in a settings file, or with --site or GRIDSIG_SITE",
    ],
    [
      "site: a\n",
      ": providers is missing; set it in a settings file, or with --provider or GRIDSIG_PROVIDER",
    ],
    ["site: a\nproviders: []\n", ":2: providers is a list of 0; it must list 1 to 64 providers"],
    [
      "site: a\nproviders:\n  - name: a\n",
      ":3: providers[0].metrics is missing; it must be an http or https URL",
    ],
    [
      "site: a\nproviders:\n  - h:1\n",
      ':3: providers[0] is "h:1"; it must hold "key: value" settings: name, metrics',
    ],
    [withProviders(65), ":2: providers is a list of 65; it must list 1 to 64 providers"],
    [
      `${base}  - name: chat\n    metrics: h:1\n`,
      ':5: providers[1].name is "chat"; an earlier provider has that name',
    ],
    [
      withMetrics("[h:1, http://h:1/v1]"),
      ':4: providers[0].metrics[1] is "http://h:1/v1"; that endpoint is already listed',
    ],
    [withMetrics("ftp://h"), ':4: providers[0].metrics is "ftp://h"; it must be an http or https URL'],
    [withMetrics("8000"), ':4: providers[0].metrics is "8000"; it must be an http or https URL'],
    [withMetrics("/metrics"), ':4: providers[0].metrics is "/metrics"; it must be an http or https URL'],
    [withMetrics("http:/h"), ':4: providers[0].metrics is "http:/h"; it must be an http or https URL'],
    [`${base}    engine: vlm\n`, ':5: providers[0].engine is "vlm"; it must be one of auto, epp, vllm'],
    [`${base}    maxRunning: 0\n`, ':5: providers[0].maxRunning is "0"; it must be a whole number from 1 to'],
    [`${base}    maxRunning: 1.000\n`, ':5: providers[0].maxRunning is "1.000"; it must be a whole number'],
    [
      `${base}    baseUrl: chat.example\n`,
      ':5: providers[0].baseUrl is "chat.example"; it must be an http or https URL with no',
    ],
    [
      `${base}    models: [${names(17)}]\n`,
      ":5: providers[0].models is a list of 17; it must list 1 to 16 models",
    ],
    [`${base}    models: [a, a]\n`, ':5: providers[0].models[1] is "a"; that model is already listed'],
    [
      `${base}    models: ["a\\eb"]\n`,
      ':5: providers[0].models[0] is "a\\u001bb"; it must be a model\'s name',
    ],
    [
      `${base}    tokenFile: gone\n`,
      ':5: providers[0].tokenFile is "gone"; it must be a readable file, but there is no such file',
    ],
    [
      `${base}    tokenFile: .\n`,
      ':5: providers[0].tokenFile is "."; it must be a readable file, but it is a directory',
    ],
    [
      `${base}    tls: { certFile: token }\n`,
      ":5: providers[0].tls.keyFile is missing; a client certificate needs both",
    ],
    [`${base}interval: 5\n`, ':5: interval is "5"; it needs a unit'],
    [`${base}interval: 50ms\n`, ':5: interval is "50ms"; it must be from 100ms to 1m'],
    [`${base}interval: soon\n`, ':5: interval is "soon"; it must be a duration with a unit'],
    [`${base}listen: localhost\n`, ':5: listen is "localhost"; it must be HOST:PORT'],
    [`${base}listen: 0.0.0.0:8471\n`, ':5: listen is "0.0.0.0:8471"; beyond loopback'],
    [
      `${base}nats: { servers: http://h }\n`,
      ':5: nats.servers is "http://h"; it must be a broker\'s address',
    ],
    [`${base}    pool: \${POOL}\n`, ":5: providers[0].pool needs the variable POOL, which is not set"],
    [`${base}    pool: \${POOL:-x}\n`, ':5: providers[0].pool has a "${" that starts no variable'],
  ])("case %# in the file", (yaml, message) => {
    expect(messageFor(yaml)).toContain(`agent.yaml${message}`);
  });

  test.each([
    [{ site: "A" }, {}, '--site: site is "A"'],
    [{}, { GRIDSIG_INTERVAL: "2" }, 'GRIDSIG_INTERVAL: interval is "2"; it needs a unit'],
    [{ listen: "[::]:1" }, { GRIDSIG_INSECURE: "false" }, '--listen: listen is "[::]:1"; beyond loopback'],
    [{ provider: ["http://h:1/?a=b"] }, {}, "--provider: a provider has no name; write NAME=URL"],
    [
      { provider: ["a=h:1,maxRuning=3"] },
      {},
      "--provider: providers[0].maxRuning is not a setting; did you mean maxRunning?",
    ],
    [{ provider: ["a=h:1", "a=h:2"] }, {}, '--provider: providers[1].name is "a"; an earlier provider'],
    [{ config: join(folder, "gone.yaml") }, {}, "gone.yaml: there is no such file"],
  ])("naming the flag or variable: %j %j", (flags, env, message) => {
    expect(messageFor(base, flags, env)).toContain(message);
  });

  test.each([
    withMetrics("http://user:hunter2@h:1"),
    withMetrics("user:hunter2@h:1"),
    withMetrics("http://user:hunter2/x#y@h:1"),
    withMetrics("${SECRET}:x"),
    `${base}    baseUrl: https://h/v1?key=hunter2\n`,
    `${base}    token: hunter2\n`,
    `${base}    tokenFile: sk-hunter2\n`,
    `${base}    tokenFile: \${SECRET}\n`,
    `${base}    tls: { token:hunter2 }\n`,
    `${base}nats: { servers: ["nats://hunter2@h"] }\n`,
    `${base}nats: nats://user:hunter2@h\n`,
    `${base}password: "hunter2\n`,
    `${base}password: *hunter2\n`,
    `${base}password: !hunter2\n`,
    `${base}password: |hunter2\n`,
  ])("with no secret in it, case %#", (yaml) => {
    expect(messageFor(yaml, {}, { SECRET: "hunter2" })).not.toContain("hunter2");
  });

  test.each([{ nats: ["nats://user:hunter2,x@h"] }, { provider: ["a=http://user:hunter2,x@h"] }])(
    "with no secret in it, though a comma parts the password: %j",
    (flags) => {
      expect(messageFor(base, flags)).toContain("must hold no credentials");
      expect(messageFor(base, flags)).not.toContain("hunter2");
    },
  );
});
