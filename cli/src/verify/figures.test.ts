import { expect, test } from "vitest";
import { caughtUp } from "./collector.ts";
import { exact, exposedBy, figuresAfter, judge } from "./figures.ts";

const usage = { promptTokens: 40, completionTokens: 16 };
const [prompt] = figuresAfter("plain", usage, exact);
const replicas = (values) =>
  new Map(Object.entries(values).map(([name, value]) => [name, { grid_model_prompt_tokens_total: value }]));

test.each([
  ["a rise by the usage", { a: 5 }, { a: 45 }, "passed"],
  ["one token short", { a: 5 }, { a: 44 }, "missed"],
  ["a counter that appears on first use", { a: undefined }, { a: 40 }, "passed"],
  ["half the rise on each of two replicas", { a: 0, b: 0 }, { a: 20, b: 20 }, "missed"],
  ["a replica that joins with a high count", { a: 500 }, { a: 500, b: 500 }, "missed"],
  ["a rise on the replica with the lower count", { a: 500, b: 0 }, { a: 500, b: 40 }, "passed"],
])("%s", (_, before, after, outcome) => {
  expect(judge(prompt, replicas(before), replicas(after)).outcome).toBe(outcome);
});

test("a replica that lags the hub gives no baseline", () => {
  const current = caughtUp(replicas({ a: 10, b: 50 }), { grid_model_prompt_tokens_total: 50 });
  expect([...current.keys()]).toEqual(["b"]);
});

test("rounded counters need less, and prove nothing below a step", () => {
  expect(figuresAfter("plain", usage, { prompt: 10, completion: 100 })).toMatchObject([
    { atLeast: 31, tooCoarse: false },
    { tooCoarse: true },
  ]);
});

test("the dialect says which counters there are", () => {
  const counts = { vllm: 7, sglang: 7, epp: 7, nim: 7, tgi: 5, llamacpp: 2, triton: 1, openai: 0, other: 7 };
  for (const [engine, count] of Object.entries(counts)) {
    expect(exposedBy({ engine, models: [] }), engine).toHaveLength(count);
  }
  const models = ["a", "b"].map((name) => ({ name, signals: {} }));
  expect(exposedBy({ engine: "llamacpp", models })).toEqual([]);
  expect(exposedBy({ engine: "sglang", models })).toHaveLength(7);
});
