import type { Bill, Charge, Metered } from "../../messages/bill";
import type { Reply } from "../accumulator";
import { listedCost } from "./price-library";
import { costAt, priceIn, type Prices } from "./prices";

/** The app's own prices apply at once, since the runs around this one may not have them. The library's wait until they are needed. */
export function chargeFor({ modelId, usage }: Reply, prices: Prices | undefined): Charge {
  // Middleware may give a reply with only some of the figures.
  if (!usage || !modelId || !(usage.inputTokens >= 0 && usage.outputTokens >= 0)) return null;
  const used: Metered = {
    modelId,
    at: Date.now(),
    inputTokens: usage.inputTokens,
    outputTokens: usage.outputTokens,
    cacheReadTokens: usage.cacheReadTokens || 0,
    cacheWriteTokens: usage.cacheWriteTokens || 0,
    webSearches: usage.providerToolUsage?.find(({ name }) => name === "web_search")?.callCount ?? 0,
  };
  const price = prices && priceIn(prices, modelId);
  return price ? costAt(price, used) : used;
}

/** A bill's sum in US dollars or, where that is unknown, the first charge that has no price. */
export function sumOf(bill: Bill | undefined): number | Metered | null {
  const open: Bill[] = [];
  let known = bill;
  for (; known && known.usd === undefined; known = known.earlier) open.push(known);
  let sum = known?.usd ?? 0;
  for (const each of open.reverse()) {
    const { charge } = each;
    const usd = typeof charge === "number" ? charge : charge && listedCost(charge);
    if (usd === null) return charge;
    each.usd = sum += usd;
  }
  return sum;
}

export function costOf(bill: Bill | undefined): number | null {
  const sum = sumOf(bill);
  return typeof sum === "number" ? sum : null;
}

export function hasPrice(modelId: string, prices: Prices | undefined): boolean {
  if (prices && priceIn(prices, modelId)) return true;
  const unused = { cacheReadTokens: 0, cacheWriteTokens: 0, webSearches: 0 };
  return (
    listedCost({ modelId, at: Date.now(), inputTokens: 1, outputTokens: 1, ...unused }) !== null
  );
}
