import { createHash } from "node:crypto";

/** Numbers from 0 up to 1. */
export type Random = () => number;

/** The same keys give the same numbers, in any process. */
export function seeded(...keys: (string | number)[]): Random {
  let state = createHash("sha256").update(keys.join()).digest().readUInt32LE();
  return () => (state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0) / 2 ** 32;
}

export function pick<Item>(random: Random, items: readonly Item[]): Item {
  return items[Math.floor(random() * items.length)]!;
}
