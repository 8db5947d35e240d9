import { expect, it } from "vitest";
import { type ResponseHead, ResponseReader } from "./response-reader.ts";

/** Writes `text` in pieces of `size`, through one buffer as a socket does. */
function read(text: string, size = text.length) {
  const heads: ResponseHead[] = [];
  let body = "";
  let used = 0;
  const reader = new ResponseReader({
    head: (head) => heads.push(head),
    body: (bytes) => (body += bytes.toString("latin1")),
  });
  const buffer = Buffer.alloc(size);
  for (let at = 0; at < text.length; at += size) {
    used += reader.write(buffer.subarray(0, buffer.write(text.slice(at, at + size), "latin1")));
  }
  const { isComplete, endsAtClose } = reader;
  return { ...heads[0], heads: heads.length, body, rest: text.slice(used), isComplete, endsAtClose };
}

const ok = "HTTP/1.1 200 OK\r\n";
const chunked = `${ok}Transfer-Encoding: Chunked\r\n\r\n`;

it.each([
  ["a length", `${ok}Content-Length:  5 \r\n\r\nup 1\n`, "up 1\n"],
  ["a length of 0", `${ok}content-length: 0\r\n\r\n`, ""],
  ["chunks", `${chunked}2\r\nup\r\n00A;x=y\r\n 1\n0\r\n\r\nab\r\n0\r\n\r\n`, "up 1\n0\r\n\r\nab"],
  ["a trailer", `${chunked}1\r\na\r\n0\r\nsum: 1\r\n\r\n`, "a"],
  ["bare line feeds and no reason", "HTTP/1.1 200\ncontent-length: 1\n\na", "a"],
  ["an interim response", `HTTP/1.1 100 Go\r\ncontent-length: 9\r\n\r\n${ok}content-length: 1\r\n\r\na`, "a"],
  ["a padded length", `${ok}content-length: ${"1".padStart(20, "0")}\r\n\r\na`, "a"],
  ["padded chunk sizes", `${chunked}${"1".padStart(16, "0")}\r\na\r\n${"0".repeat(16)}\r\n\r\n`, "a"],
  ["an empty list of codings", `${ok}transfer-encoding:\r\ncontent-length: 1\r\n\r\na`, "a"],
  ["a blank line before it", `\r\n${ok}content-length: 1\r\n\r\na`, "a"],
  ["another version", "HTTP/2.0 200 OK\r\ncontent-length: 1\r\n\r\na", "a"],
  ["status 204", "HTTP/1.1 204 No Content\r\n\r\n", ""],
  ["status 304", "HTTP/1.1 304 Not Modified\r\ncontent-length: 9\r\n\r\n", ""],
])("reads a response with %s to its end and no further, however it is split", (_, text, body) => {
  for (let size = 1; size <= text.length + 4; size++) {
    expect(read(`${text}more`, size)).toMatchObject({ heads: 1, body, rest: "more", isComplete: true });
    expect(read(text.slice(0, -1), size)).toMatchObject({ isComplete: false, endsAtClose: false });
  }
});

it("reads a body with no length until the connection closes", () => {
  expect(read(`${ok}\r\nup 1\n`)).toMatchObject({ body: "up 1\n", endsAtClose: true, persistent: false });
});

it("reads any number of chunks", () => {
  expect(read(`${chunked}${"1\r\na\r\n".repeat(10_000)}0\r\n\r\n`).body).toHaveLength(10_000);
});

it.each([
  ["1.1", "", true],
  ["1.1", "Connection: Close\r\n", false],
  ["1.1", "connection: close\r\nconnection: other\r\n", false],
  ["1.0", "", false],
  ["1.0", "Connection: Keep-Alive\r\n", true],
])("tells whether the connection persists: HTTP/%s %j", (version, headers, persistent) => {
  expect(read(`HTTP/${version} 200 OK\r\n${headers}content-length: 0\r\n\r\n`)).toMatchObject({ persistent });
});

it.each([
  ["SSH-2", "Expected HTTP/"],
  ["HTTP/1.1 20 OK\r\n", "Invalid status line"],
  [`${ok}no colon\r\n`, "Invalid header"],
  [`${ok}content-length : 1\r\n`, "Invalid header"],
  [`${ok}a: b\0\r\n`, "Invalid header"],
  [`${ok}content-length: -1\r\n\r\n`, "Invalid Content-Length"],
  [`${ok}content-length: 1\r\ncontent-length: 2\r\n\r\n`, "Invalid Content-Length"],
  [`${ok}content-length: 1\r\ntransfer-encoding: chunked\r\n\r\n`, "Both Content-Length and Transfer"],
  [`${chunked}0x1\r\n`, "Invalid chunk size"],
  [`${chunked}${"f".repeat(300)}\r\n`, "Invalid chunk size"],
  [`${chunked}1\r\nab\r\n`, "A chunk is longer than its size"],
  [ok + "a: b\r\n".repeat(3000), "Headers Overflow Error"],
  ["\r\n".repeat(9000), "Headers Overflow Error"],
  ["HTTP/1.1 100 Go\r\n\r\n".repeat(1000), "Headers Overflow Error"],
  [`${chunked}1;${"x".repeat(17_000)}`, "Headers Overflow Error"],
  [`${chunked}0\r\n${"a: b\r\n".repeat(3000)}`, "Headers Overflow Error"],
])("refuses what is malformed or endless: %#", (text, reason) => {
  expect(() => read(text)).toThrow(reason);
  expect(() => read(text, 3)).toThrow(reason);
});
