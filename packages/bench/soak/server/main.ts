import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import {
  type AddressInfo,
  createServer as createTcpServer,
  type Server,
  type Socket,
} from "node:net";
import { text } from "node:stream/consumers";
import { readInput, sendReport } from "../processes.js";
import type { Tally } from "../tally.js";
import { encode, type Turn } from "./dialects.js";
import { sendEndless } from "./endless.js";
import { sendEndlessTools } from "./mcp.js";
import { FaultyModel } from "./model.js";

export interface ServerReport {
  requests: number;
  faults: Tally;
  connections: { opened: number; open: number; inMidReply: number };
}

/** A line on the control connection: an order to abort, or the report that the client asked for. */
export type ControlMessage = number | ServerReport;

let control: Socket | undefined;
const tell = (message: ControlMessage): void => void control?.write(`${JSON.stringify(message)}\n`);
const model = new FaultyModel(readInput<number>(), tell);
const connections = { opened: 0, open: 0, inMidReply: 0 };

function route(url: string, body: string, reply: ServerResponse): void {
  if (url.startsWith("/endless/")) sendEndless(url, reply);
  else if (url.startsWith("/echo/")) reply.end(encode(url, turnInPrompt(body), false)[0]);
  else if (url.startsWith("/mcp/")) sendEndlessTools(url, body, reply);
  else model.answer(url, body, reply);
}

function turnInPrompt(body: string): Turn {
  const { messages } = JSON.parse(body) as { messages: { role: string; content: string }[] };
  return JSON.parse(messages.find(({ role }) => role === "user")!.content) as Turn;
}

// With no timeouts here, a connection that the client leaks stays open and is counted.
const http = createServer({ keepAliveTimeout: 0, requestTimeout: 0 }, (request, reply) => {
  connections.inMidReply++;
  reply.on("close", () => connections.inMidReply--);
  text(request).then(
    (body) => route(request.url!, body, reply),
    () => reply.destroy(),
  );
}).on("connection", (socket) => {
  connections.opened++;
  connections.open++;
  socket.on("close", () => connections.open--);
});

const controls = createTcpServer({ noDelay: true }, (socket) => {
  control = socket;
  socket.on("data", () => tell({ requests: model.requests, faults: model.faults, connections }));
  socket.on("error", () => socket.destroy());
});

async function listen(server: Server): Promise<number> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}

// It must not outlive a parent that was killed.
process.stdin.on("end", () => process.exit()).resume();
sendReport({
  origin: `http://127.0.0.1:${await listen(http)}`,
  controlPort: await listen(controls),
});
