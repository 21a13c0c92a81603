import { once } from "node:events";
import { llm, tool } from "toolscope";

export const PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

type Visit = llm.Context<{ role: string }>;

export class Shop {
  readonly events: string[] = [];

  /**
   * Prices an order.
   * @param count How many. @minimum 1
   */
  @tool({ readOnly: true })
  price(count: number) {
    return { total: count * 3 };
  }

  @tool
  fail(onPurpose: boolean): string {
    throw onPurpose ? new llm.ToolError("Sold out.") : new Error("password=hunter2");
  }

  @tool({ authorize: ({ ctx }) => ctx.deps.role === "manager" })
  takings(ctx: Visit) {
    return `Shown to a ${ctx.deps.role}.`;
  }

  @tool({ write: "confirm" })
  refund(amount: number, note = "") {
    this.events.push(`refunded ${amount}${note}`);
    return "Refunded.";
  }

  @tool({ write: "confirm" })
  charge(amount: number) {
    this.events.push(`charged ${amount}`);
  }

  @tool
  async wait(ctx: llm.Context) {
    this.events.push("waiting");
    await once(ctx.signal, "abort");
    this.events.push("aborted");
  }

  @tool
  photo() {
    return ["The shop.", llm.Image.fromBytes(Buffer.from(PNG, "base64"))];
  }

  /** Gives the events since it was last asked. */
  @tool
  news() {
    return this.events.splice(0).join();
  }
}
