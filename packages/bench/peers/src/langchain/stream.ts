import { JsonOutputParser } from "@langchain/core/output_parsers";
import * as z from "zod";
import type { PartialReader, TextReader } from "../../../apps/scenario/contract.js";
import type { Listing } from "../../../apps/scenario/streams.js";
import { listingSchema } from "../schemas.js";
import { createModel } from "./model.js";

export function createTextReader(baseUrl: string): TextReader {
  const model = createModel(baseUrl);
  return async (prompt, onDelta) => {
    for await (const chunk of await model.stream(prompt)) onDelta(chunk.text);
  };
}

export function createPartialReader(baseUrl: string): PartialReader {
  const json_schema = {
    name: "listing",
    strict: true,
    schema: { ...z.toJSONSchema(listingSchema) },
  };
  const chain = createModel(baseUrl)
    .withConfig({ response_format: { type: "json_schema", json_schema } })
    .pipe(new JsonOutputParser<Partial<Listing>>());
  return async (prompt, onPartial) => {
    let last;
    for await (last of await chain.stream(prompt)) onPartial(last.items);
    return listingSchema.parse(last);
  };
}
