import type { ServerResponse } from "node:http";
import { pick, type Random } from "../random.js";

export const FAULT_SHARE = 0.1;

export interface Exchange {
  reply: ServerResponse;
  /** A start of the body that lacks at least its last piece, and may hold whole tool calls. */
  partial: string;
  askForAbort(): void;
}

function refuse(reply: ServerResponse, status: number): void {
  reply.writeHead(status, { "retry-after": "0.01", "content-type": "application/json" });
  reply.end(JSON.stringify({ error: { message: "Try again." } }));
}

// The server never ends a stalled or aborted reply: only the client can free that connection.
export const FAULTS = {
  reset: ({ reply }) => reply.socket?.resetAndDestroy(),
  "429": ({ reply }) => refuse(reply, 429),
  "500": ({ reply }) => refuse(reply, 500),
  cut: ({ reply, partial }) => reply.write(partial, () => reply.destroy()),
  abort: (exchange) => exchange.reply.write(exchange.partial, () => exchange.askForAbort()),
  "early end": ({ reply, partial }) => reply.end(partial),
  stall: ({ reply, partial }) => reply.write(partial),
} satisfies Record<string, (exchange: Exchange) => unknown>;

export type Fault = keyof typeof FAULTS;

const STREAM_FAULTS = Object.keys(FAULTS) as Fault[];
const PLAIN_FAULTS = STREAM_FAULTS.filter((fault) => fault !== "stall" && fault !== "early end");

export function drawFault(random: Random, isStream: boolean): Fault | undefined {
  if (random() >= FAULT_SHARE) return undefined;
  return pick(random, isStream ? STREAM_FAULTS : PLAIN_FAULTS);
}
