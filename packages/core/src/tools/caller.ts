import { looseRound } from "../execution/dispatch";
import type { ExecuteOptions } from "../execution/policy";
import type { UnknownWrite } from "../execution/unknown-writes";
import type { ToolCall } from "../messages/content";
import type { ToolOutput } from "../messages/tool-output";
import { OFFERED, type Toolkit } from "./toolkit";

/**
 * Someone who sends calls one by one, such as an MCP client. As in a conversation, their writes
 * wait for one that timed out, and a repeat of that one has its idempotency key.
 */
export class Caller {
  #unknownWrites: readonly UnknownWrite[] = [];
  #running = 0;

  constructor(private readonly toolkit: Toolkit) {}

  /** Whether there is nothing to remember of them. */
  get isIdle(): boolean {
    return this.#running === 0 && this.#unknownWrites.length === 0;
  }

  async execute(toolCall: ToolCall, options: ExecuteOptions): Promise<ToolOutput> {
    const offered = this.toolkit[OFFERED];
    const round = looseRound(offered, toolCall, options, this.#unknownWrites);
    this.#running++;
    try {
      return await round.runOne(round.executions[0]!, offered, options);
    } finally {
      this.#running--;
      this.#unknownWrites = round.unknownWrites(this.#unknownWrites);
    }
  }
}
