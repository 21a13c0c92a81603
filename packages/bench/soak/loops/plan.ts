import { pick, type Random, seeded } from "../random.js";

const BAD_SHARE = 0.1;
const SPOILERS = [
  { quantity: "2" },
  { quantity: 0 },
  { quantity: 1.5 },
  { quantity: null },
  { quantity: undefined },
  { undeclared: true },
];

export interface PlannedCall {
  name: string;
  args: { step: string; quantity?: unknown };
  isValid: boolean;
}

/**
 * The calls of each round of one loop. The model proposes them and the client is held to them.
 * A request that is sent again gets the same steps, so acting on both replies counts as running twice.
 */
export function planOf(seed: number, order: number): PlannedCall[][] {
  const random = seeded(seed, "plan", order);
  return Array.from({ length: pick(random, [1, 1, 2]) }, (_, round) =>
    Array.from({ length: pick(random, [1, 2, 3]) }, (_, index) =>
      plannedCall(random, `${round}.${index}`),
    ),
  );
}

function plannedCall(random: Random, step: string): PlannedCall {
  const isValid = random() >= BAD_SHARE;
  return {
    name: pick(random, ["checkStock", "reserve"]),
    args: { step, quantity: pick(random, [1, 2, 3]), ...(!isValid && pick(random, SPOILERS)) },
    isValid,
  };
}

export const promptFor = (order: number): string => `Fill order ${order}.`;
export const answerFor = (order: number): string => `Order ${order} is filled.`;
export const orderIn = (request: string): number => Number(/Fill order (\d+)/.exec(request)?.[1]);
