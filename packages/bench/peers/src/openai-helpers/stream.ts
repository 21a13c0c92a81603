import { zodResponseFormat } from "openai/helpers/zod";
import { MODEL, type PartialReader, type TextReader } from "../../../apps/scenario/contract.js";
import type { Listing } from "../../../apps/scenario/streams.js";
import { createClient } from "../openai-client.js";
import { listingSchema } from "../schemas.js";

export function createTextReader(baseUrl: string): TextReader {
  const { completions } = createClient(baseUrl).chat;
  return (content, onDelta) =>
    completions
      .stream({ model: MODEL, messages: [{ role: "user", content }] })
      .on("content", onDelta)
      .done();
}

export function createPartialReader(baseUrl: string): PartialReader {
  const { completions } = createClient(baseUrl).chat;
  const response_format = zodResponseFormat(listingSchema, "listing");
  return async (content, onPartial) => {
    let previous: unknown;
    // The SDK skips most parses of a long text, so only a new object counts as a partial.
    const take = ({ parsed }: { parsed: unknown }): void => {
      if (!parsed || parsed === previous) return;
      previous = parsed;
      onPartial((parsed as Partial<Listing>).items);
    };
    const { choices } = await completions
      .stream({ model: MODEL, messages: [{ role: "user", content }], response_format })
      .on("content.delta", take)
      .on("content.done", take)
      .finalChatCompletion();
    return choices[0]?.message.parsed;
  };
}
