import { setTimeout as sleep } from "node:timers/promises";
import type { PGlite } from "@electric-sql/pglite";
import { call, llm, tool } from "toolscope";
import type { Order, Progress } from "./types";

export type Session = llm.Context<{ customer: string }>;

const TRACKING = [
  "Asking the warehouse",
  "Calling the carrier",
  "Reading the depot's scans",
  "Finding the van",
];

export class Assistant {
  constructor(
    private readonly db: PGlite,
    private readonly model: string,
  ) {}

  @call((self: Assistant) => self.model, { tools: (self: Assistant) => [self] })
  help(_ctx: Session, message: llm.UserContent): llm.PendingResponse {
    return llm.ask([
      llm.messages.system("You help a coffee shop's customers. Be brief, and use no Markdown."),
      llm.messages.user(message),
    ]);
  }

  /** Lists the customer's orders. */
  @tool
  async listOrders(ctx: Session): Promise<Order[]> {
    const { rows } = await this.db.query<Order>(
      `select id, item, total, status, coalesce(sum(amount), 0)::integer as refunded
       from orders left join refunds on order_id = id where customer = $1 group by id order by id`,
      [ctx.deps.customer],
    );
    return rows;
  }

  /**
   * Asks the carrier where an order's parcel is.
   * @param orderId The order. @integer
   */
  @tool
  async trackParcel(ctx: Session, orderId: number): Promise<string> {
    const order = await this.findOrder(ctx, orderId);
    if (!order) throw new llm.ToolError("There is no such order.");
    for (const [done, step] of TRACKING.entries()) {
      ctx.progress({ step, done, of: TRACKING.length } satisfies Progress);
      // This stands in for a slow service.
      await sleep(750, undefined, { signal: ctx.signal });
    }
    return `The ${order.item.toLowerCase()} is ${order.status}.`;
  }

  /**
   * Refunds an order, in part or in full.
   * @param orderId The order. @integer
   * @param euros The amount. @integer @minimum 1 @maximum 10000
   */
  @tool({
    authorize: async ({ self, ctx, args }) => Boolean(await self.findOrder(ctx, args.orderId)),
    write: ({ args }: { args: { orderId: number; euros: number } }) =>
      args.euros > 20 ? "confirm" : "idempotent",
  })
  async refund(ctx: Session, orderId: number, euros: number): Promise<string> {
    return this.db.transaction(async (transaction) => {
      // The key is the table's primary key, so a repeat of this call adds nothing.
      const insert = "insert into refunds values ($1, $2, $3) on conflict do nothing";
      await transaction.query(insert, [ctx.idempotencyKey, orderId, euros]);
      const overpaid =
        "select 1 from orders where id = $1 and total < (select sum(amount) from refunds where order_id = $1)";
      if ((await transaction.query(overpaid, [orderId])).rows.length > 0)
        throw new llm.ToolError("That is more than is left to refund on this order.");
      return `Refunded €${euros} on order ${orderId}.`;
    });
  }

  private async findOrder(ctx: Session, orderId: number): Promise<Order | undefined> {
    return (await this.listOrders(ctx)).find(({ id }) => id === orderId);
  }
}
