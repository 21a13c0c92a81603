import { streamObject } from "@xsai/stream-object";
import { streamText, type StreamTextOptions } from "@xsai/stream-text";
import {
  API_KEY,
  MODEL,
  type PartialReader,
  type TextReader,
} from "../../../apps/scenario/contract.js";
import type { Listing } from "../../../apps/scenario/streams.js";
import { listingSchema } from "../schemas.js";

// streamObject is at an older release than streamText, so only these options have one type in both.
interface Request extends Pick<StreamTextOptions, "baseURL" | "apiKey" | "model"> {
  messages: { role: "user"; content: string }[];
}

function request(baseURL: string, content: string): Request {
  return { baseURL, apiKey: API_KEY, model: MODEL, messages: [{ role: "user", content }] };
}

export function createTextReader(baseUrl: string): TextReader {
  return async (prompt, onDelta) => {
    for await (const text of streamText({ ...request(baseUrl, prompt) }).textStream) onDelta(text);
  };
}

export function createPartialReader(baseUrl: string): PartialReader {
  return async (prompt, onPartial) => {
    const { partialObjectStream } = await streamObject({
      ...request(baseUrl, prompt),
      schema: listingSchema,
    });
    let last;
    for await (last of partialObjectStream) onPartial(last.items);
    return last as Listing;
  };
}
