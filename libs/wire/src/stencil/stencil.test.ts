import { expect, test } from "vitest";
import { snapshotOf } from "../packed/layout.ts";
import { Stencil } from "./stencil.ts";

const [load, queue] = ["grid_provider_in_flight_requests", "grid_provider_waiting_requests"];
const textOf = (signals, rest = "") =>
  `{"site":"eu","agentId":"a","seq":1,"intervalMs":1000,"providers":[{"name":"p","signals":{${signals}}${rest}}]}`;
const stencilOf = (text, earlier) => Stencil.of(Buffer.from(text), JSON.parse(text), earlier);

function through({ stencil, layout }, text) {
  const numbers = stencil.read(Buffer.from(text));
  return numbers && snapshotOf(layout, { site: "eu", agentId: "a", ...numbers }).providers[0].signals;
}

const both = textOf(`"${load}":1,"${queue}":2`);

test.each(["0", "-0", "0.30000000000000004", "1E+2", "5e-324", "1e999", "9007199254740993"])(
  "%s reads as JSON has it",
  (number) => {
    expect(through(stencilOf(both), textOf(`"${load}":${number}`))).toEqual({ [load]: JSON.parse(number) });
  },
);

test.each(["", "01", "1.", ".5", "+1", "1e", "--1", "1,", "null", '"1"', " 1"])(
  "%j is no number to it",
  (number) => {
    expect(through(stencilOf(both), textOf(`"${load}":${number}`))).toBeUndefined();
  },
);

test("known signals may go, come back, change places or repeat", () => {
  const made = stencilOf(textOf(`"${load}":1`), stencilOf(both).stencil);
  expect(through(made, textOf(""))).toEqual({});
  expect(through(made, textOf(`"${queue}":3,"${load}":4`))).toEqual({ [load]: 4, [queue]: 3 });
  expect(through(made, textOf(`"${queue}":3,"${queue}":5`))).toEqual({ [queue]: 5 });
});

test("what no agent writes, and the parser reads many times faster, is left to the parser", () => {
  const made = stencilOf(both);
  expect(through(made, textOf(`"${load}":1,"${load}":1,"${load}":1`))).toBeUndefined();
  expect(through(made, textOf(`"${load}":1.${"0".repeat(40)}`))).toBeUndefined();
  expect(through(made, textOf(`"${load}":-0.0000012345678901234567`))).toBeDefined();
});

test("a message that names its agent after its providers gets no stencil", () => {
  const { agentId, ...rest } = JSON.parse(both);
  expect(stencilOf(JSON.stringify({ ...rest, agentId }))).toBeUndefined();
});

test("no message fits that has another byte outside its numbers, or is longer or shorter", () => {
  const { stencil } = stencilOf(both);
  const others = [...both].flatMap((_, at) => [
    both.slice(0, at),
    `${both.slice(0, at)}~${both.slice(at + 1)}`,
  ]);
  expect([...others, `${both}}`].filter((text) => stencil.read(Buffer.from(text)))).toEqual([]);
  expect(stencil.read(Buffer.from(both))).toMatchObject({ seq: 1 });
});

test.each([
  ["spaces", ', "engine": "vllm"'],
  ["an escape that is not needed", ',"engine":"\\u0076llm"'],
  ["a field twice", ',"name":"q"'],
  ["nesting of its own", `,"extra":${"[".repeat(50_000)}${"]".repeat(50_000)}`],
])("a message with %s gets no stencil", (_, rest) => {
  expect(stencilOf(textOf("", rest))).toBeUndefined();
});
