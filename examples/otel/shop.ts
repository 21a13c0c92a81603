import { span, trace } from "@toolscope/otel";
import { call, llm, tool } from "toolscope";

const STOCK = new Map([["mug", 12]]);

export class Shop {
  /**
   * Tells how many of an item are in stock.
   * @param item The item's name, in the singular.
   */
  @tool
  stock(item: string): number {
    return span("query", (query) => {
      query.set({ "shop.is_listed": STOCK.has(item) });
      return STOCK.get(item) ?? 0;
    });
  }

  @call("openai/gpt-5-mini", { tools: (self) => [self] })
  assistant(question: string): llm.PendingResponse {
    return llm.ask(question);
  }

  @trace({ tags: ["storefront"] })
  async answer(question: string): Promise<string> {
    const response = await this.assistant(question);
    return (await response.runTools()).text();
  }
}
