import fc from "fast-check";
import { expect, test } from "vitest";
import { fuzzRuns } from "../../../../test/kit/fuzz.ts";
import { parseLayout } from "./parse-layout.ts";

const outcome = (parse, text) => {
  try {
    return { value: parse(text) };
  } catch (error) {
    return { error: error.name };
  }
};

test("providers and models with the same signals share one list, wherever they stand", () => {
  const entry = (...signals) => ({ signals, models: [{ signals: ["m"] }] });
  const layout = { providers: [entry("a", "b"), entry("a"), entry("a", "b"), entry("a", "b")] };
  const parsed = parseLayout(JSON.stringify(layout));
  expect(parsed).toEqual(layout);
  const [first, , third, fourth] = parsed.providers;
  expect(third.signals).toBe(first.signals);
  expect(fourth.signals).toBe(first.signals);
  expect(fourth.models[0].signals).toBe(first.models[0].signals);
});

test.each([
  '{"providers":[{"signals":["a]b"]}]}',
  '{"providers":[{"signals":[["a"]]}]}',
  '{"providers":[{"signals":["a"],"signals":["b"]}]}',
  '{"providers":[{"a\\"signals":["a"],"message":{"signals":["a"]}}]}',
  '{"providers":[{"signals":["a"].5}]}',
  '{"providers":[{"signals":["a"]0}]}',
  '{"providers":[{"signals":0},{"signals":["a"]}]}',
  '{"providers":[{"signals":["a"',
  '{"signals":[]}',
])("%s reads as JSON.parse has it", (text) => {
  expect(outcome(parseLayout, text)).toEqual(outcome(JSON.parse, text));
});

test("so does any layout, whole or with a piece of JSON put in", () => {
  const name = fc.constantFrom("a", "b", "]", '"signals":[', "\\");
  const signals = fc.oneof(
    { arbitrary: fc.array(name, { maxLength: 2 }), weight: 5 },
    fc.jsonValue({ maxDepth: 1 }),
  );
  const model = fc.record({ name, signals }, { requiredKeys: [] });
  const provider = fc.record(
    { signals, message: fc.oneof(name, model), models: fc.array(model, { maxLength: 2 }) },
    { requiredKeys: ["signals"] },
  );
  const piece = fc.constantFrom("", "", "]", "[", '"', "\\", ",", "1", "e1", '"signals":["a"],');
  fc.assert(
    fc.property(fc.array(provider, { maxLength: 3 }), piece, fc.nat(200), (providers, inserted, at) => {
      const whole = JSON.stringify({ providers });
      const text = whole.slice(0, at) + inserted + whole.slice(at);
      expect(outcome(parseLayout, text)).toEqual(outcome(JSON.parse, text));
    }),
    fuzzRuns(3000),
  );
});
