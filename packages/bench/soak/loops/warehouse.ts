import { call, llm, tool } from "toolscope";
import type { Order } from "./order.js";
import { promptFor } from "./plan.js";

export type OrderContext = llm.Context<Order>;

/** @integer @minimum 1 */
type Quantity = number;

export class Warehouse {
  /** Tells whether a quantity is in stock. */
  @tool
  async checkStock(ctx: OrderContext, step: string, quantity: Quantity): Promise<object> {
    await ctx.deps.recordRun("checkStock", step, quantity);
    return { quantity, inStock: true };
  }

  /** Reserves a quantity. */
  @tool({ write: "idempotent" })
  async reserve(ctx: OrderContext, step: string, quantity: Quantity): Promise<string> {
    await ctx.deps.recordRun("reserve", step, quantity);
    return `Reserved under ${ctx.idempotencyKey}.`;
  }

  @call("chat/model", { tools: (self) => [self] })
  fill(ctx: OrderContext, signal: AbortSignal | undefined): llm.PendingResponse {
    return llm.ask(promptFor(ctx.deps.id), { signal });
  }
}
