import type { TextReader } from "../../../apps/scenario/contract.js";
import { createClient } from "../openai-client.js";
import { createAgent, runner } from "./agent.js";

export function createTextReader(baseUrl: string): TextReader {
  const agent = createAgent(createClient(baseUrl));
  return async (prompt, onDelta) => {
    const result = await runner.run(agent, prompt, { stream: true });
    for await (const text of result.toTextStream()) onDelta(text);
    await result.completed;
  };
}
