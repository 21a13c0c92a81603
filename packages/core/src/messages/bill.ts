/** What one request used, for pricing when a cost is asked for. A price can depend on a request's size and time. */
export interface Metered {
  readonly modelId: string;
  /** When it was answered, in milliseconds since 1970. */
  readonly at: number;
  readonly inputTokens: number;
  readonly outputTokens: number;
  readonly cacheReadTokens: number;
  readonly cacheWriteTokens: number;
  readonly webSearches: number;
}

/** One request on a run's bill, as plain JSON: its US dollars, what it used, or null if that is unknown. */
export type Charge = number | Metered | null;

/** A run's charges, the latest first. Branches share what came before them. Undefined is an empty one. */
export interface Bill {
  readonly charge: Charge;
  readonly earlier: Bill | undefined;
  /** The sum up to here, once it has been worked out. */
  usd?: number;
}

export const UNKNOWN_CHARGES: readonly Charge[] = Object.freeze([null]);

export function withCharges(bill: Bill | undefined, charges: readonly Charge[]): Bill | undefined {
  let latest = bill;
  for (const charge of charges) latest = { charge, earlier: latest };
  return latest;
}

export function chargesOn(bill: Bill | undefined): Charge[] {
  const charges: Charge[] = [];
  for (let each = bill; each; each = each.earlier) charges.push(each.charge);
  return charges.reverse();
}
