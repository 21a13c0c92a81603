import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

export interface ScriptedModel {
  readonly baseUrl: string;
  close(): void;
}

/** What a script can see of the conversation. */
export interface Conversation {
  readonly question: string;
  resultsOf(this: void, tool: string): string[];
}

/** Gives the answer, or a tool with the arguments of each call to make to it. */
export type Script = (conversation: Conversation) => string | [tool: string, calls: object[]];

interface ChatMessage {
  readonly role: string;
  readonly content: string;
  readonly tool_call_id?: string;
}

/** A stand-in for a model, speaking Chat Completions on loopback. */
export async function startScriptedModel(script: Script): Promise<ScriptedModel> {
  const server = createServer((request, reply) => {
    void json(request).then((body) => {
      reply.setHeader("content-type", "application/json");
      reply.end(
        JSON.stringify({
          choices: [nextChoice(script, (body as { messages: ChatMessage[] }).messages)],
        }),
      );
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  return { baseUrl: `http://127.0.0.1:${port}/v1`, close: () => server.close() };
}

function nextChoice(script: Script, messages: readonly ChatMessage[]): object {
  const turn = script({
    question: messages.find(({ role }) => role === "user")?.content ?? "",
    resultsOf: (tool) =>
      messages
        .filter((message) => message.tool_call_id?.startsWith(`${tool}_`))
        .map(({ content }) => content),
  });
  if (typeof turn === "string")
    return { message: { role: "assistant", content: turn }, finish_reason: "stop" };
  const [name, argumentSets] = turn;
  const calls = argumentSets.map((args, index) => ({
    id: `${name}_${index}`,
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  }));
  return {
    message: { role: "assistant", content: null, tool_calls: calls },
    finish_reason: "tool_calls",
  };
}
