import { MODEL, type TextReader } from "../../../apps/scenario/contract.js";
import { createClient } from "../openai-client.js";

export function createTextReader(baseUrl: string): TextReader {
  const { completions } = createClient(baseUrl).chat;
  return async (content, onDelta) => {
    const stream = await completions.create({
      model: MODEL,
      messages: [{ role: "user", content }],
      stream: true,
    });
    for await (const { choices } of stream) onDelta(choices[0]?.delta.content ?? "");
  };
}
