import { Output, streamText } from "ai";
import type { PartialReader, TextReader } from "../../../apps/scenario/contract.js";
import { listingSchema } from "../schemas.js";
import { createModel } from "./model.js";

export function createTextReader(baseUrl: string): TextReader {
  const model = createModel(baseUrl);
  return async (prompt, onDelta) => {
    for await (const text of streamText({ model, prompt }).textStream) onDelta(text);
  };
}

export function createPartialReader(baseUrl: string): PartialReader {
  const model = createModel(baseUrl);
  const output = Output.object({ schema: listingSchema });
  return async (prompt, onPartial) => {
    const result = streamText({ model, prompt, output });
    for await (const partial of result.partialOutputStream) onPartial(partial.items);
    return result.output;
  };
}
