import { tool } from "@openai/agents";
import type { Loop, LoopSetup } from "../../../apps/scenario/contract.js";
import { createClient } from "../openai-client.js";
import { querySchema } from "../schemas.js";
import { createAgent, runner } from "./agent.js";

export function createLoop({ baseUrl, fetch, tools, rounds, execute }: LoopSetup): Loop {
  const agent = createAgent(
    createClient(baseUrl, fetch),
    tools.map((spec) =>
      tool({ ...spec, parameters: querySchema, execute: (query) => execute(spec.name, query) }),
    ),
  );
  return async (prompt) => (await runner.run(agent, prompt, { maxTurns: rounds + 1 })).finalOutput;
}
