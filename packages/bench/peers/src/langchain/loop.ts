// bindTools and a hand loop, without the graph that createAgent would add.
import { type BaseMessage, HumanMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import type { Loop, LoopSetup } from "../../../apps/scenario/contract.js";
import { querySchema } from "../schemas.js";
import { createModel } from "./model.js";

export function createLoop({ baseUrl, fetch, tools, execute }: LoopSetup): Loop {
  const defined = new Map(
    tools.map((spec) => [
      spec.name,
      tool((query) => execute(spec.name, query), { ...spec, schema: querySchema }),
    ]),
  );
  const model = createModel(baseUrl, fetch).bindTools([...defined.values()]);

  return async (prompt) => {
    const messages: BaseMessage[] = [new HumanMessage(prompt)];
    while (true) {
      const reply = await model.invoke(messages);
      if (!reply.tool_calls?.length) return reply.text;
      const results = reply.tool_calls.map((call) => defined.get(call.name)!.invoke(call));
      messages.push(reply, ...((await Promise.all(results)) as BaseMessage[]));
    }
  };
}
