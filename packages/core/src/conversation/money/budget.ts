// What `maxCostUsd` refuses.
import { CostBudgetError, withResponse } from "../../errors";
import type { Turn } from "../turn";
import { hasPrice, sumOf } from "./cost";
import { hasPriceLibrary, PRICE_LIBRARY } from "./price-library";

/** Stops a run that has used up its money, or whose cost is unknown. */
export function checkCost(turn: Turn, maxCostUsd: number): void {
  const sum = sumOf(turn.bill);
  if (typeof sum === "number" && sum < maxCostUsd) return;
  const goOn = "To go on, resume error.response with";
  const message =
    typeof sum === "number"
      ? `The run has cost $${Number(sum.toPrecision(4))} of its $${maxCostUsd}. ${goOn} a higher maxCostUsd.`
      : sum
        ? `${noPrice(sum.modelId)} ${goOn} maxCostUsd: Infinity.`
        : `Model "${turn.response.modelId}", or another in its run, reported no usage or used what has no price, so maxCostUsd cannot be kept. ${goOn} maxCostUsd: Infinity.`;
  const error = new CostBudgetError(message, maxCostUsd, typeof sum === "number" ? sum : null);
  turn.stopAtLimit(withResponse(error, turn.response));
}

/** Refuses a request whose cost could not be told, where its run or one around it has a `maxCostUsd`. */
export function checkPriced(turn: Turn, modelId: string): void {
  let limited: Turn | undefined;
  for (let each: Turn | undefined = turn; each; each = each.conversation.parent?.turn)
    if (each.conversation.limits.maxCostUsd !== Infinity) limited = each;
  if (!limited || hasPrice(modelId, turn.conversation.prices)) return;
  const error = new CostBudgetError(noPrice(modelId), limited.conversation.limits.maxCostUsd, null);
  limited.stopAtLimit(limited === turn ? error : withResponse(error, limited.response));
}

function noPrice(modelId: string): string {
  return (
    `The price of model "${modelId}" is unknown, so maxCostUsd cannot be kept. Give the call ` +
    `prices: { "${modelId}": { input, output } }, in US dollars for a million tokens, or ` +
    `${hasPriceLibrary() ? "update" : "install"} ${PRICE_LIBRARY}.`
  );
}
