import type { Loop, LoopSetup } from "../scenario/contract.js";
import { CORE_TOOL_COUNT } from "../scenario/tools.js";
import { createPartner } from "./partner.js";
import { useServer } from "./provider.js";
import { TravelDesk } from "./travel-desk.js";

const DEFAULT_MAX_TOOL_ROUNDS = 50;

export function createLoop({ baseUrl, fetch, tools, rounds, execute }: LoopSetup): Loop {
  useServer(baseUrl, fetch);
  const partners = tools.slice(CORE_TOOL_COUNT).map((spec) => createPartner(spec, execute));
  const desk = new TravelDesk(execute, partners);
  const limits = rounds > DEFAULT_MAX_TOOL_ROUNDS ? { maxToolRounds: rounds } : undefined;

  return async (prompt) => {
    let response = await desk.plan(prompt, limits);
    while (response.toolCalls.length > 0) {
      const outputs = await response.executeTools();
      response = await response.resume(outputs);
    }
    return response.text();
  };
}
