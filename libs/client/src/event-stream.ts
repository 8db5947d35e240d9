export type StreamItem =
  { kind: "event"; event: string; data: string; id: string | undefined } | { kind: "comment"; text: string };

/** Several times the largest site that a hub admits. */
const maxEventCharacters = 8 * 1024 * 1024;

/** The events and comments of a `text/event-stream`. An event cut short by the stream's end is dropped. */
export async function* readEventStream(
  body: ReadableStream<Uint8Array>,
  maxCharacters: number = maxEventCharacters,
): AsyncGenerator<StreamItem, void> {
  let event = "";
  let id: string | undefined;
  let data: string[] = [];
  let size = 0;
  for await (const line of readLines(body, maxCharacters)) {
    if (line === "") {
      if (data.length > 0) yield { kind: "event", event: event || "message", data: data.join("\n"), id };
      [event, id, data, size] = ["", undefined, [], 0];
      continue;
    }
    const colon = line.includes(":") ? line.indexOf(":") : line.length;
    const field = line.slice(0, colon);
    const value = line.slice(line[colon + 1] === " " ? colon + 2 : colon + 1);
    if (field === "") yield { kind: "comment", text: value };
    else if (field === "event") event = value;
    else if (field === "id") id = value;
    else if (field === "data") {
      size += line.length;
      if (size > maxCharacters) throw tooLong(maxCharacters);
      data.push(value);
    }
  }
}

async function* readLines(body: ReadableStream<Uint8Array>, maxCharacters: number): AsyncGenerator<string> {
  const reader = body.getReader();
  const decoder = new TextDecoder();
  let partial = "";
  let afterReturn = false;
  try {
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      const text = decoder.decode(chunk.value, { stream: true });
      if (text === "") continue;
      // A CRLF may be split between two chunks.
      const lines = text.slice(afterReturn && text.startsWith("\n") ? 1 : 0).split(/\r\n?|\n/);
      afterReturn = text.endsWith("\r");
      lines[0] = partial + lines[0];
      partial = lines.pop() ?? "";
      yield* lines;
      if (partial.length > maxCharacters) throw tooLong(maxCharacters);
    }
  } finally {
    // Cancelling a broken stream repeats the error that `read` has thrown.
    await reader.cancel().catch(() => {});
  }
}

function tooLong(maxCharacters: number): Error {
  return new Error(`an event is longer than ${maxCharacters} characters`);
}
