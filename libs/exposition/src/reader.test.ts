import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { fuzzRuns } from "../../../test/kit/fuzz.ts";
import {
  ExpositionReader,
  familyHeader,
  LabelCache,
  readExposition,
  readerLimits,
  sampleLine,
} from "./index.ts";

const seeded = fuzzRuns(500);
const rows = (body, name = "a") =>
  readExposition(body)
    .samples.get(name)
    ?.map(({ labels, value }) => [{ ...labels }, value]);

function inChunks(bytes, sizes, wanted) {
  const reader = new ExpositionReader(wanted);
  for (let at = 0, turn = 0; at < bytes.length; turn++) {
    const chunk = Uint8Array.from(bytes.subarray(at, at + sizes[turn % sizes.length]));
    reader.write(chunk);
    at += chunk.length;
    // A caller may reuse its buffer.
    chunk.fill(0);
  }
  return reader.end();
}

test.each([
  ["a 1", {}, 1],
  ["\uFEFFa 1\r\n", {}, 1],
  ["  a\t-1.5e3 1700000000000", {}, -1500],
  ["a{} .5", {}, 0.5],
  ["a -nan", {}, Number.NaN],
  ["a +Inf", {}, Infinity],
  ["a -infinity", {}, -Infinity],
  ['a { b = "c" , d="é", } 2 3.5 # {id="x"} 1', { b: "c", d: "é" }, 2],
  ['a{"k8s.pod.name"="x",b="c"} 1', { "k8s.pod.name": "x", b: "c" }, 1],
  [String.raw`a{"é \"}"="x"} 1`, { 'é "}': "x" }, 1],
  ['{"a"} 1', {}, 1],
  ['{ "a" , "b.c" = "d", } 1 5', { "b.c": "d" }, 1],
  ['{b="c","a"} 1', { b: "c" }, 1],
  [String.raw`a{b="} # \"\\\n\z"}3`, { b: '} # "\\\n\\z' }, 3],
])("reads %j", (line, labels, value) => {
  expect(rows(line)).toEqual([[labels, value]]);
});

test.each([
  "a",
  "a b",
  "a 1x",
  "a 1e",
  "a .",
  "a 0x10",
  "a 1 2 3",
  "1a 1",
  "a-1",
  'a{b="c} 1',
  "a{b=c} 1",
  'a{b="c"d="e"} 1',
  "<p>",
  '{b="c"} 1',
  '{"a","b"} 1',
  'a{"b"} 1',
  "{a} 1",
  '{""} 1',
  '{"a} 1',
  'a{""="b"} 1',
])("skips %j, wanted or not, and keeps the rest", (line) => {
  for (const wanted of [undefined, new Set(["z"])]) {
    const read = readExposition(`# comment\n\n${line}\nz 1\n`, wanted);
    expect([[...read.samples.keys()], read.sampleLines, read.skippedLines]).toEqual([["z"], 1, 1]);
  }
});

test("keeps whole names only", () => {
  const read = readExposition("a 1\na_created 2\nb 3\na 4", new Set(["a"]));
  expect([[...read.samples.keys()], read.samples.get("a").length, read.sampleLines]).toEqual([["a"], 2, 4]);
});

test("a label may have the name of an object's own property", () => {
  const [{ labels }] = readExposition('a{__proto__="x",constructor="y"} 1').samples.get("a");
  expect(Object.values(labels)).toEqual(["x", "y"]);
  expect(labels.toString).toBeUndefined();
});

test("a key ignores order, spacing and le", () => {
  const [a, b, c] = readExposition('a{x="1",y="2"} 1\na{le="3", y="2",x="1"} 1\na{x="1,y=2"} 1').samples.get(
    "a",
  );
  expect(a.key).toBe(b.key);
  expect(a.key).not.toBe(c.key);
});

test("quoting a name changes no key, and a quoted name cannot pass for two labels", () => {
  const body = ['a{x="1",y="2"} 1', '{"a","x"="1",y="2"} 1', String.raw`a{"x=\"1\",y"="2"} 1`].join("\n");
  const [plain, quoted, odd] = readExposition(body).samples.get("a");
  expect(quoted.key).toBe(plain.key);
  expect(odd.key).not.toBe(plain.key);
});

describe("limits", () => {
  const lineOf = (bytes) => `a{b="${"x".repeat(bytes - 9)}"} 1`;

  test.each([[1000], [1 << 20]])("a long line takes its whole name out, in chunks of %i", (size) => {
    const read = (bytes) => inChunks(Buffer.from(`a 1\n${lineOf(bytes)}\na 2\nz 1`), [size]);
    expect(read(readerLimits.lineBytes).samples.get("a")).toHaveLength(3);
    const over = read(readerLimits.lineBytes + 1);
    expect([[...over.samples.keys()], [...over.overflowed], over.skippedLines]).toEqual([["z"], ["a"], 1]);
  });

  const series = (count) =>
    Array.from({ length: count }, (_, id) => `a{id="${id}",le="1"} 1\na{id="${id}",le="+Inf"} 1\n`).join("");

  test("too many series take their name out, and a histogram's buckets count as one", () => {
    const read = (count) => readExposition(`${series(count)}z 1`);
    expect(read(readerLimits.seriesPerName).samples.get("a")).toHaveLength(2 * readerLimits.seriesPerName);
    const over = read(readerLimits.seriesPerName + 1);
    expect([[...over.samples.keys()], [...over.overflowed]]).toEqual([["z"], ["a"]]);
  });

  test("a flood of labels empties its own cache and no other", () => {
    const [quiet, flooded] = [new LabelCache(), new LabelCache()];
    const firstLabels = (cache, body = 'a{b="c"} 1') => {
      const reader = new ExpositionReader(undefined, cache);
      reader.write(Buffer.from(body));
      return reader.end().samples.get("a")[0].labels;
    };
    const before = [firstLabels(quiet), firstLabels(flooded)];
    firstLabels(flooded, series(readerLimits.seriesPerName));
    expect(firstLabels(quiet)).toBe(before[0]);
    expect(firstLabels(flooded)).not.toBe(before[1]);
  });

  test("too many samples take the longest list out", () => {
    const read = readExposition(`${"a 1\n".repeat(readerLimits.keptSamples)}z 1\na 1`, new Set(["a", "z"]));
    expect([[...read.samples.keys()], [...read.overflowed]]).toEqual([["z"], ["a"]]);
  });
});

describe("properties", () => {
  const token = fc.constantFrom(
    "a",
    "b",
    "{",
    "}",
    '"',
    "\\",
    "=",
    ",",
    " ",
    "\n",
    "\r",
    "#",
    "1",
    "e",
    "NaN",
    "é",
    "\uFEFF",
    'a{b="é"} 1\n',
    "b 2\n",
  );
  const body = fc.oneof(
    fc.uint8Array({ maxLength: 200 }),
    fc.array(token, { maxLength: 60, size: "max" }).map((t) => Buffer.from(t.join(""))),
  );

  test("any bytes, in any chunks, give the same result", () => {
    const sizes = fc.array(fc.integer({ min: 1, max: 20 }), { minLength: 1 });
    fc.assert(
      fc.property(body, sizes, (bytes, cuts) => {
        expect(inChunks(bytes, cuts)).toEqual(readExposition(bytes));
      }),
      seeded,
    );
  });

  test("plain lines give what they give with a blank before them, which takes the long way", () => {
    const line = fc
      .tuple(
        fc.constantFrom("a", "ab", "a:b", "1a"),
        fc.constantFrom("", "{}", '{b="é }"}', '{b="",le="1",}', '{b="c"d="e"}', '{1="c"}', '{b="\\"}'),
        fc.constantFrom(" 1", " -0", " 2.5e-3", " 1e999", " 1e", " 1.", " 1 2", " NaN", "1", ""),
      )
      .map((parts) => `${parts.join("")}\n`);
    const wanted = fc.constantFrom(undefined, new Set(["a"]));
    fc.assert(
      fc.property(fc.array(line, { maxLength: 40, size: "max" }), wanted, (lines, names) => {
        expect(readExposition(lines.join(""), names)).toEqual(readExposition(` ${lines.join(" ")}`, names));
      }),
      seeded,
    );
  });

  test("a line that starts as the one before it gives what it gives the long way", () => {
    const whole = 'ab{c="d",le="0.5"} 12.5';
    const line = fc
      .tuple(fc.nat(whole.length), fc.nat(2), fc.oneof(fc.constant(""), token))
      .map(([at, cut, put]) => whole.slice(0, at) + put.replaceAll("\n", "") + whole.slice(at + cut));
    fc.assert(
      fc.property(fc.array(line, { maxLength: 40, size: "max" }), (lines) => {
        const read = (start) => readExposition([whole, ...lines].map((text) => `${start}${text}\n`).join(""));
        expect(read("")).toEqual(read(" "));
      }),
      seeded,
    );
  });

  test("a plain value is the nearest double, however many digits it has", () => {
    fc.assert(
      fc.property(fc.stringMatching(/^\d{1,18}(\.\d{1,18})?$/), (text) => {
        expect(rows(`a ${text}\n`)).toEqual([[{}, Number(text)]]);
      }),
      fuzzRuns(5000),
    );
  });

  test("a damaged line is counted once, and harms neither neighbour", () => {
    const whole = fc.constantFrom('b{c="d\\"é",le="+Inf"} -1.5e3 17 # {e="f"} 1', 'b{c="d"} 12', "b NaN");
    const edits = fc.array(fc.tuple(fc.nat(50), fc.nat(3), token), { maxLength: 3 });
    const damage = (line, [at, cut, put]) => line.slice(0, at) + put + line.slice(at + cut);
    fc.assert(
      fc.property(whole, edits, (line, changes) => {
        const damaged = changes.reduce(damage, line).replaceAll("\n", "");
        const { samples, sampleLines, skippedLines } = readExposition(`z 1\n${damaged}\nz 2\n`);
        expect(samples.get("z").map(({ value }) => value)).toEqual([1, 2]);
        expect(sampleLines + skippedLines).toBe(/^[ \r]*(?:#|$)/.test(damaged) ? 2 : 3);
        expect([...samples.values()].flat()).toHaveLength(sampleLines);
      }),
      seeded,
    );
  });

  test("what the writer writes, the reader reads back", () => {
    const text = fc.oneof(fc.string({ unit: "binary" }), fc.string({ unit: token }));
    const labels = fc.dictionary(fc.stringMatching(/^[a-z][a-z0-9_]{0,8}$/), text, { noNullPrototype: true });
    // The text "0" has no sign.
    const value = fc.double().map((number) => number + 0);
    const stamp = fc.option(fc.nat(), { nil: undefined });
    fc.assert(
      fc.property(text, labels, value, stamp, (help, written, number, at) => {
        const page = familyHeader("a", "gauge", help) + sampleLine("a", written, number, at);
        expect(rows(page)).toEqual([[written, number]]);
        expect(readExposition(page)).toMatchObject({ sampleLines: 1, skippedLines: 0 });
      }),
      seeded,
    );
  });
});

const corpus = process.env.EXPOSITION_CORPUS;
test.runIf(corpus)("skips no line of the valid files in $EXPOSITION_CORPUS", () => {
  const files = readdirSync(corpus);
  expect(files).not.toEqual([]);
  expect(files.filter((file) => readExposition(readFileSync(join(corpus, file))).skippedLines > 0)).toEqual(
    [],
  );
});
