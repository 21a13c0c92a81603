import type { Exchange } from "../log/exchange";
import type { Command } from "../runs/commands";
import type { Encoder } from "./encoder";

/** What a client knows a stream by. */
export interface StreamIds {
  readonly chatId: string;
  readonly runId?: string | undefined;
}

/** How one kind of client asks, and how it is answered. */
export interface Protocol {
  readonly headers: Readonly<Record<string, string>>;
  /** What follows a stream's last event. */
  readonly trailer: string;
  /** Takes from a body the little that a browser has a say in. The history in it is never read. */
  readRequest(body: Record<string, unknown>): {
    chatId: unknown;
    runId?: string | undefined;
    command: Command;
  };
  /** For the last of these exchanges. */
  encoder(exchanges: readonly Exchange[], ids: StreamIds): Encoder<object>;
  /** A chat, as the client takes it when a page loads. */
  show(exchanges: readonly Exchange[]): { messages: object[] };
}
