import { tool } from "toolscope";
import type { LoopSetup } from "../scenario/contract.js";
import type { ToolResult, ToolSpec } from "../scenario/tools.js";

/** One more service with one tool, which saves writing out the long loop's other forty methods. */
export function createPartner(
  { name, description }: ToolSpec,
  execute: LoopSetup["execute"],
): object {
  class Partner {
    /**
     * @param city The city to visit.
     * @param days The length of the stay.
     * @param budget The price range.
     * @param tags What the travellers like.
     */
    @tool({ name, description })
    find(city: string, days: number, budget: "low" | "high", tags: string[]): ToolResult {
      return execute(name, { city, days, budget, tags });
    }
  }
  return new Partner();
}
