import { call, llm } from "toolscope";
import type { PartialReader, TextReader } from "../scenario/contract.js";
import type { Listing } from "../scenario/streams.js";
import { MODEL_ID, useServer } from "./provider.js";

const listingFormat = llm.format<Listing>();

class Guide {
  @call(MODEL_ID)
  describe(request: string): llm.PendingResponse {
    return llm.ask(request);
  }

  @call(MODEL_ID)
  list(request: string): llm.PendingResponse<Listing> {
    return llm.ask(request, { format: listingFormat });
  }
}

const guide = new Guide();

export function createTextReader(baseUrl: string): TextReader {
  useServer(baseUrl);
  return async (prompt, onDelta) => {
    const stream = await guide.describe(prompt).stream();
    for await (const text of stream.textStream("")) onDelta(text);
  };
}

export function createPartialReader(baseUrl: string): PartialReader {
  useServer(baseUrl);
  return async (prompt, onPartial) => {
    const stream = await guide.list(prompt).stream();
    for await (const partial of stream.structuredStream()) onPartial(partial.items);
    return stream.parse();
  };
}
