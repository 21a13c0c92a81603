import { zodFunction } from "openai/helpers/zod";
import { type Loop, type LoopSetup, MODEL } from "../../../apps/scenario/contract.js";
import { createClient } from "../openai-client.js";
import { querySchema } from "../schemas.js";

export function createLoop({ baseUrl, fetch, tools, rounds, execute }: LoopSetup): Loop {
  const { completions } = createClient(baseUrl, fetch).chat;
  const defined = tools.map((spec) =>
    zodFunction({
      ...spec,
      parameters: querySchema,
      function: (query) => execute(spec.name, query),
    }),
  );
  return (content) =>
    completions
      .runTools(
        { model: MODEL, messages: [{ role: "user", content }], tools: defined },
        { maxChatCompletions: rounds + 1 },
      )
      .finalContent();
}
