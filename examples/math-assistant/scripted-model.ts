import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

export interface ScriptedModel {
  readonly baseUrl: string;
  close(): void;
}

interface ChatMessage {
  readonly role: string;
  readonly content: string;
  readonly tool_call_id?: string;
}

/**
 * A stand-in for a model, speaking Chat Completions on loopback. It knows one plan: ask for the
 * root of each number in the question, then for the sum of the results. It does no arithmetic.
 */
export async function startScriptedModel(): Promise<ScriptedModel> {
  const server = createServer((request, reply) => {
    void json(request).then((body) => {
      const message = nextTurn((body as { messages: ChatMessage[] }).messages);
      reply.setHeader("content-type", "application/json");
      reply.end(
        JSON.stringify({
          choices: [{ message, finish_reason: "tool_calls" in message ? "tool_calls" : "stop" }],
        }),
      );
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  return { baseUrl: `http://127.0.0.1:${port}/v1`, close: () => server.close() };
}

function nextTurn(messages: readonly ChatMessage[]): object {
  const resultsOf = (name: string): string[] =>
    messages
      .filter((message) => message.tool_call_id?.startsWith(name))
      .map(({ content }) => content);
  const numbers = messages[0]?.content.match(/-?\d+(\.\d+)?/g)?.map(Number) ?? [];
  const roots = resultsOf("sqrt");
  const [total] = resultsOf("sum");
  const failure = roots.find((root) => Number.isNaN(Number(root)));

  if (numbers.length === 0)
    return say("I can only add up the square roots of numbers in a question.");
  if (roots.length === 0)
    return callTool(
      "sqrt",
      numbers.map((number) => ({ number })),
    );
  if (failure !== undefined) return say(`That did not work: ${failure}`);
  if (total === undefined) return callTool("sum", [{ numbers: roots.map(Number) }]);
  return say(`The sum of the square roots is ${total}`);
}

function say(content: string): object {
  return { role: "assistant", content };
}

function callTool(name: string, argumentSets: readonly object[]): object {
  const calls = argumentSets.map((args, index) => ({
    id: `${name}_${index}`,
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  }));
  return { role: "assistant", content: null, tool_calls: calls };
}
