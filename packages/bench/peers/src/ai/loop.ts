import { generateText, stepCountIs, tool, zodSchema } from "ai";
import type { Loop, LoopSetup } from "../../../apps/scenario/contract.js";
import { querySchema } from "../schemas.js";
import { createModel } from "./model.js";

export function createLoop({ baseUrl, fetch, tools, rounds, execute }: LoopSetup): Loop {
  const model = createModel(baseUrl, fetch);
  // Wrapped once, so that it is not converted to JSON Schema for every request.
  const inputSchema = zodSchema(querySchema);
  const defined = Object.fromEntries(
    tools.map(({ name, description }) => [
      name,
      tool({ description, inputSchema, execute: (query) => execute(name, query) }),
    ]),
  );
  const stopWhen = stepCountIs(rounds + 1);
  return async (prompt) => (await generateText({ model, tools: defined, stopWhen, prompt })).text;
}
