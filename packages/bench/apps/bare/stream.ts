import { MODEL, type PartialReader, type TextReader } from "../scenario/contract.js";
import type { Listing } from "../scenario/streams.js";
import { createPost } from "./http.js";

interface Chunk {
  choices: { delta: { content?: string } }[];
}

function strictObject(properties: object): object {
  const required = Object.keys(properties);
  return { type: "object", properties, required, additionalProperties: false };
}

export function createTextReader(baseUrl: string, extraBody?: object): TextReader {
  const post = createPost(baseUrl);
  return (prompt, onDelta) => {
    const messages = [{ role: "user", content: prompt }];
    let unread = "";
    return post(JSON.stringify({ model: MODEL, messages, stream: true, ...extraBody }), (text) => {
      const events = (unread + text).split("\n\n");
      unread = events.pop()!;
      if (events.at(-1) === "data: [DONE]") events.pop();
      // One parse for the whole network read
      const list = `[${events.map((event) => event.slice("data: ".length)).join()}]`;
      for (const { choices } of JSON.parse(list) as Chunk[]) {
        const content = choices[0]?.delta.content;
        if (content) onDelta(content);
      }
    });
  };
}

/** Parses once, at the end, which is what the stream costs without partials. */
export function createPartialReader(baseUrl: string): PartialReader {
  const string = { type: "string" };
  const item = strictObject({ id: { type: "number" }, name: string, note: string });
  const schema = strictObject({ items: { type: "array", items: item } });
  const read = createTextReader(baseUrl, {
    response_format: {
      type: "json_schema",
      json_schema: { name: "listing", strict: true, schema },
    },
  });
  return async (prompt, onPartial) => {
    let text = "";
    await read(prompt, (delta) => (text += delta));
    const listing = JSON.parse(text) as Listing;
    onPartial(listing.items);
    return listing;
  };
}
