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

interface InputItem {
  readonly role?: string;
  readonly content?: readonly { text: string }[];
  readonly call_id?: string;
  readonly output?: string;
}

/** A stand-in for a model, speaking OpenAI's Responses protocol on loopback. */
export async function startScriptedModel(script: Script): Promise<ScriptedModel> {
  const server = createServer((request, reply) => {
    void json(request).then((body) => {
      reply.setHeader("content-type", "application/json");
      reply.end(
        JSON.stringify({
          status: "completed",
          output: nextOutput(script, (body as { input: InputItem[] }).input),
        }),
      );
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  return { baseUrl: `http://127.0.0.1:${port}/v1`, close: () => server.close() };
}

function nextOutput(script: Script, input: readonly InputItem[]): object[] {
  const turn = script({
    question: input.find(({ role }) => role === "user")?.content?.[0]?.text ?? "",
    resultsOf: (tool) =>
      input.flatMap(({ call_id: id, output }) =>
        id?.startsWith(`${tool}_`) ? (output ?? []) : [],
      ),
  });
  if (typeof turn === "string")
    return [{ type: "message", role: "assistant", content: [{ type: "output_text", text: turn }] }];
  const [name, argumentSets] = turn;
  return argumentSets.map((args, index) => ({
    type: "function_call",
    call_id: `${name}_${index}`,
    name,
    arguments: JSON.stringify(args),
  }));
}
