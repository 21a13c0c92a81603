import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, beforeEach } from "@jest/globals";
import { toStrictJsonSchema } from "openai/lib/transform";
import { llm } from "toolscope";

export interface Received {
  url: string;
  headers: IncomingHttpHeaders;
  body: any;
}

/** A completion's body, or a function that makes one or answers by itself. */
export type Turn = object | ((request: Received, reply: ServerResponse) => object | void);

export const MODEL = "mock/model";
export const KEY = "sk-CANARY-0123456789";

export function completion(message: object, finish_reason = "stop", rest: object = {}) {
  return { choices: [{ message: { role: "assistant", ...message }, finish_reason }], ...rest };
}

export const says = (content: string) => completion({ content });

export function wireCall(name: string, args: unknown = {}, id: unknown = `call_${name}`) {
  const text = typeof args === "string" ? args : JSON.stringify(args);
  return { id, type: "function", function: { name, arguments: text } };
}

export function calls(...list: [name: string, args?: unknown][]) {
  const tool_calls = list.map(([name, args], index) => wireCall(name, args, `call_${index}`));
  return completion({ content: null, tool_calls }, "tool_calls");
}

/** A Chat Completions server on loopback that refuses what OpenAI's refuses. */
export class ChatServer {
  requests: Received[] = [];
  baseUrl = "";
  connections = 0;
  #turns: Turn[] = [];
  #server = createServer((request, reply) => {
    void text(request).then((raw) => {
      const received = { url: request.url!, headers: request.headers, body: JSON.parse(raw) };
      this.requests.push(received);
      try {
        checkRequest(received.body);
      } catch (error) {
        return void reply.writeHead(400).end(JSON.stringify({ error: { message: String(error) } }));
      }
      const turn = this.#turns.length > 1 ? this.#turns.shift() : this.#turns[0];
      const body = typeof turn === "function" ? turn(received, reply) : turn;
      if (body && body !== reply)
        reply.setHeader("content-type", "application/json").end(JSON.stringify(body));
    });
  }).on("connection", () => this.connections++);

  /** The last turn repeats. */
  script(...turns: Turn[]) {
    this.#turns = turns;
  }

  get last() {
    return this.requests.at(-1)!.body;
  }

  /** What the last request told the model about its calls. */
  get results(): string[] {
    const { messages } = this.last;
    const from = messages.findLastIndex((message: any) => message.role === "assistant");
    return messages
      .slice(from + 1)
      .filter((message: any) => message.role === "tool")
      .map((message: any) => message.content);
  }

  async start() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.baseUrl = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}/v1`;
  }

  stop() {
    this.#server.close().closeAllConnections();
  }
}

/** A server for the current test file, registered afresh for `mock/` before each test. */
export function useChatServer() {
  const server = new ChatServer();
  beforeAll(() => server.start());
  afterAll(() => server.stop());
  beforeEach(() => {
    server.requests = [];
    server.script(says("Done."));
    llm.resetProviderRegistry();
    llm.registerProvider("openai:completions", {
      scope: "mock/",
      baseUrl: server.baseUrl,
      apiKey: KEY,
      maxRetries: 0,
    });
  });
  return server;
}

export function checkRequest({ messages, tools }: any) {
  if (tools?.length === 0) throw new Error("tools is empty");
  for (const { function: tool } of tools ?? []) if (tool.strict) checkStrict(tool.parameters);

  let open: string[] = [];
  for (const message of [...messages, {}]) {
    if (message.role === "tool") {
      if (!open.includes(message.tool_call_id)) throw new Error("a result answers no call");
      if (typeof message.content !== "string") throw new Error("a result is not text");
      open = open.filter((id) => id !== message.tool_call_id);
      continue;
    }
    if (open.length > 0) throw new Error("a call has no result");
    for (const { id, function: call } of message.tool_calls ?? []) {
      if (!id || open.includes(id)) throw new Error("a call's id is empty or repeated");
      if (!/^[\w-]{1,64}$/.test(call.name)) throw new Error("a call's name is invalid");
      JSON.parse(call.arguments);
      open.push(id);
    }
  }
}

/** OpenAI's SDK throws on what strict mode cannot take, but repairs open objects without a word. */
export function checkStrict(schema: object) {
  toStrictJsonSchema(schema);
  JSON.stringify(schema, (_key, node) => {
    if ([node?.type].flat().includes("object") && !node.anyOf) {
      if (node.additionalProperties !== false) throw new Error("a strict object is open");
      if (node.required.length !== Object.keys(node.properties).length)
        throw new Error("a strict property is optional");
    }
    if (typeof node?.$ref === "string" && Object.keys(node).length > 1)
      throw new Error("a $ref has siblings");
    return node;
  });
}
