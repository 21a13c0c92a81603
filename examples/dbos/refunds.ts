import { DBOS } from "@dbos-inc/dbos-sdk";
import type { Pool } from "pg";
import { call, llm, tool } from "toolscope";

export class Refunds {
  constructor(private readonly db: Pool) {}

  /** Refunds an amount, in euros. */
  @tool({
    write: ({ args }: { args: { amount: number } }) =>
      args.amount > 100 ? "confirm" : "idempotent",
  })
  async refund(ctx: llm.Context, amount: number): Promise<string> {
    await this.db.query("insert into refunds values ($1, $2) on conflict do nothing", [
      ctx.idempotencyKey,
      amount,
    ]);
    return `Refunded ${amount} euros.`;
  }

  @call("openai/gpt-5-mini", { tools: (self) => [self] })
  handle(request: string): llm.PendingResponse {
    return llm.ask(request);
  }
}

/** The usual loop. Inside a workflow, each request and tool run is a recorded step. */
export function registerAgent(refunds: Refunds): void {
  async function agent(request: string): Promise<string> {
    let response = await refunds.handle(request);
    while (response.toolCalls.length > 0) {
      const outputs = await response.executeTools();
      response = await response.resume(outputs);
    }
    return response.text();
  }
  DBOS.registerWorkflow(agent, { name: "agent" });
}
