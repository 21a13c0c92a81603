import type { PGlite } from "@electric-sql/pglite";
import { llm, prompt, tool } from "toolscope";

export type Session = llm.Context<{ customer: string }>;

type RefundArgs = { args: { orderId: number; amount: number } };

export class SupportDesk {
  constructor(
    private readonly db: PGlite,
    private readonly allowedHosts: readonly string[],
  ) {}

  /**
   * Finds the customer's orders.
   * @param item Part of the item's name.
   */
  @tool
  async findOrders(ctx: Session, item: string): Promise<object[]> {
    const sql =
      "select id, item, total from orders where customer = $1 and strpos(lower(item), lower($2)) > 0 order by id";
    return (await this.db.query<object>(sql, [ctx.deps.customer, item])).rows;
  }

  /**
   * Reads a page of the help centre.
   * @param url The page's address.
   */
  @tool({
    timeoutMs: 10_000,
    authorize: ({ self, args: { url } }) =>
      url instanceof URL && /^https?:$/.test(url.protocol) && self.allowedHosts.includes(url.host),
  })
  async readPage(ctx: Session, url: URL): Promise<string> {
    // A redirect could lead off the allowlist.
    const reply = await fetch(url, { redirect: "error", signal: ctx.signal });
    return reply.text();
  }

  /**
   * Refunds an order, in part or in full.
   * @param orderId The order. @integer
   * @param amount In euros. @integer @minimum 1
   */
  @tool({
    authorize: ({ self, ctx, args }) => self.isOwnOrder(ctx.deps.customer, args.orderId),
    write: ({ args }: RefundArgs) => (args.amount > 100 ? "confirm" : "idempotent"),
  })
  async refund(ctx: Session, orderId: number, amount: number): Promise<string> {
    return this.db.transaction(async (transaction) => {
      // The key is the table's primary key, so a second process with the same saved call adds nothing.
      const insert = "insert into refunds values ($1, $2, $3) on conflict do nothing";
      await transaction.query(insert, [ctx.idempotencyKey, orderId, amount]);
      const overpaid =
        "select 1 from orders where id = $1 and total < (select sum(amount) from refunds where order_id = $1)";
      if ((await transaction.query(overpaid, [orderId])).rows.length > 0) {
        throw new llm.ToolError("That is more than is left to refund on this order.");
      }
      return `Refunded ${amount} euros on order ${orderId}.`;
    });
  }

  @prompt({ tools: (self) => [self] })
  assistant(_model: llm.ModelLike, _ctx: Session, question: string): llm.PendingResponse {
    return llm.ask([
      llm.messages.system("You are a shop's support desk. Be brief."),
      llm.messages.user(question),
    ]);
  }

  private async isOwnOrder(customer: string, orderId: number): Promise<boolean> {
    const { rows } = await this.db.query("select 1 from orders where id = $1 and customer = $2", [
      orderId,
      customer,
    ]);
    return rows.length > 0;
  }
}
