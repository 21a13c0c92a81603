// The model's side. The first part of a request's path names what it plays.
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { PROMPT } from "../scenario/contract.js";
import { CONVERSATIONS, type ConversationName } from "../scenario/conversations.js";
import { listingDeltas, textDeltas } from "../scenario/streams.js";
import { requireInOrder, scriptedModel } from "./scripted-model.js";
import { eventStream } from "./wire.js";

type Route = (body: string, response: ServerResponse) => void;

function send(response: ServerResponse, status: number, json: string): void {
  const length = Buffer.byteLength(json);
  response.writeHead(status, { "content-type": "application/json", "content-length": length });
  response.end(json);
}

function conversationRoute(name: ConversationName): Route {
  const replyTo = scriptedModel(CONVERSATIONS[name]);
  const { replyDelayMs } = CONVERSATIONS[name];
  return (body, response) => {
    if (replyDelayMs > 0) setTimeout(send, replyDelayMs, response, 200, replyTo(body));
    else send(response, 200, replyTo(body));
  };
}

function streamRoute(deltas: string[], required: string[]): Route {
  const events = eventStream(deltas);
  return (body, response) => {
    for (const piece of [PROMPT, `"stream":true`, ...required]) requireInOrder(body, [piece]);
    response.writeHead(200, { "content-type": "text/event-stream; charset=utf-8" }).end(events);
  };
}

function createRoute(name: string): Route {
  if (name in CONVERSATIONS) return conversationRoute(name as ConversationName);
  if (name === "text") return streamRoute(textDeltas(), []);
  const kilobytes = /^listing-(\d+)$/.exec(name)?.[1];
  if (kilobytes) return streamRoute(listingDeltas(Number(kilobytes)), [`"json_schema"`, `"note"`]);
  throw new Error(`There is no script named ${name}.`);
}

const routes = new Map<string, Route>();

// Idle connections stay open, so that nobody reconnects after waiting for a turn.
const server = createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
  const chunks: Buffer[] = [];
  request.on("data", (chunk: Buffer) => chunks.push(chunk));
  request.on("end", () => {
    try {
      const name = request.url!.split("/")[1]!;
      if (!routes.has(name)) routes.set(name, createRoute(name));
      routes.get(name)!(Buffer.concat(chunks).toString("latin1"), response);
    } catch (error) {
      send(response, 400, JSON.stringify({ error: { message: (error as Error).message } }));
    }
  });
});

server.listen({ host: "127.0.0.1", port: 0, backlog: 4096 }, () => {
  process.send!(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
});
process.on("disconnect", () => process.exit());
