import { createHash } from "node:crypto";

const MAX_LENGTH = 64;
const HASH_LENGTH = 8;

/**
 * Gives each of a server's names one that every provider accepts. No two get the same, and the
 * order of the list makes no difference.
 */
export function providerNames(names: readonly string[], prefix: string): Map<string, string> {
  const clean = (name: string): string =>
    (prefix + name).replace(/[^\w-]/g, "_").replace(/^(?![A-Za-z_])/, "_");
  const uses = new Map<string, number>();
  for (const name of names.map(clean)) uses.set(name, (uses.get(name) ?? 0) + 1);

  return new Map(
    names.map((name) => {
      const cleaned = clean(name);
      const isOwn = cleaned === prefix + name || uses.get(cleaned) === 1;
      if (isOwn && cleaned.length <= MAX_LENGTH) return [name, cleaned];
      const hash = createHash("sha256").update(name, "utf16le").digest("hex").slice(0, HASH_LENGTH);
      return [name, `${cleaned.slice(0, MAX_LENGTH - HASH_LENGTH - 1)}_${hash}`];
    }),
  );
}
