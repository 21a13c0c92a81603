import { generateText } from "@xsai/generate-text";
import { stepCountAtLeast } from "@xsai/shared-chat";
import { tool } from "@xsai/tool";
import { API_KEY, type Loop, type LoopSetup, MODEL } from "../../../apps/scenario/contract.js";
import { querySchema } from "../schemas.js";

export async function createLoop({
  baseUrl,
  fetch,
  tools,
  rounds,
  execute,
}: LoopSetup): Promise<Loop> {
  const defined = await Promise.all(
    tools.map((spec) =>
      tool({ ...spec, parameters: querySchema, execute: (query) => execute(spec.name, query) }),
    ),
  );
  const options = {
    baseURL: baseUrl,
    apiKey: API_KEY,
    model: MODEL,
    fetch,
    tools: defined,
    stopWhen: stepCountAtLeast(rounds + 1),
  };
  return async (prompt) =>
    (await generateText({ ...options, messages: [{ role: "user", content: prompt }] })).text;
}
