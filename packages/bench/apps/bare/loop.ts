// The limit: no validation, limits, retries or timeouts.
import { type Loop, type LoopSetup, MODEL } from "../scenario/contract.js";
import { FIELD_DESCRIPTIONS, type Query } from "../scenario/tools.js";
import { createPost, HEADERS } from "./http.js";
import { RequestBody } from "./request-body.js";

interface Message {
  content: string | null;
  tool_calls?: { id: string; function: { name: string; arguments: string } }[];
}

const parameters = {
  type: "object",
  properties: {
    city: { type: "string", description: FIELD_DESCRIPTIONS.city },
    days: { type: "number", description: FIELD_DESCRIPTIONS.days },
    budget: { type: "string", enum: ["low", "high"], description: FIELD_DESCRIPTIONS.budget },
    tags: { type: "array", items: { type: "string" }, description: FIELD_DESCRIPTIONS.tags },
  },
  required: Object.keys(FIELD_DESCRIPTIONS),
  additionalProperties: false,
};

function createExchange({ baseUrl, fetch }: LoopSetup): (body: Buffer) => Promise<string> {
  if (fetch) {
    const url = `${baseUrl}/chat/completions`;
    return async (body) => (await fetch(url, { method: "POST", headers: HEADERS, body })).text();
  }
  const post = createPost(baseUrl);
  return async (body) => {
    let reply = "";
    await post(body, (text) => (reply += text));
    return reply;
  };
}

export function createLoop(setup: LoopSetup): Loop {
  const exchange = createExchange(setup);
  const tools = setup.tools.map((spec) => ({
    type: "function",
    function: { ...spec, parameters, strict: true },
  }));
  const head = Buffer.from(`{"model":"${MODEL}","tools":${JSON.stringify(tools)},"messages":[`);

  return async (prompt) => {
    const body = new RequestBody(head);
    body.add({ role: "user", content: prompt });
    while (true) {
      const reply = await exchange(body.bytes());
      const { choices } = JSON.parse(reply) as { choices?: [{ message: Message }] };
      if (!choices) throw new Error(reply);
      const { content, tool_calls } = choices[0].message;
      if (!tool_calls) return content;
      body.add({ role: "assistant", content, tool_calls });
      for (const { id, function: call } of tool_calls) {
        const result = JSON.stringify(
          setup.execute(call.name, JSON.parse(call.arguments) as Query),
        );
        body.add({ role: "tool", tool_call_id: id, content: result });
      }
    }
  };
}
