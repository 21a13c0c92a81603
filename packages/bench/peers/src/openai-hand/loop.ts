import type { ChatCompletionMessageParam } from "openai/resources";
import * as z from "zod";
import { type Loop, type LoopSetup, MODEL } from "../../../apps/scenario/contract.js";
import { createClient } from "../openai-client.js";
import { querySchema } from "../schemas.js";

export function createLoop({ baseUrl, fetch, tools, execute }: LoopSetup): Loop {
  const { completions } = createClient(baseUrl, fetch).chat;
  const defined = tools.map((spec) => ({
    type: "function" as const,
    function: { ...spec, parameters: { ...z.toJSONSchema(querySchema) }, strict: true },
  }));

  return async (prompt) => {
    const messages: ChatCompletionMessageParam[] = [{ role: "user", content: prompt }];
    while (true) {
      const { choices } = await completions.create({ model: MODEL, messages, tools: defined });
      const { message } = choices[0]!;
      if (!message.tool_calls) return message.content;
      messages.push(message);
      for (const call of message.tool_calls.filter((each) => each.type === "function")) {
        const query = querySchema.parse(JSON.parse(call.function.arguments));
        const content = JSON.stringify(execute(call.function.name, query));
        messages.push({ role: "tool", tool_call_id: call.id, content });
      }
    }
  };
}
