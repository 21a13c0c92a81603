export type Tally = Record<string, number>;

export function count(tally: Tally, key: string): void {
  tally[key] = (tally[key] ?? 0) + 1;
}

export function total(tally: Tally): number {
  return Object.values(tally).reduce((sum, each) => sum + each, 0);
}

export function listed(tally: Tally): string {
  const entries = Object.entries(tally).sort(([a], [b]) => a.localeCompare(b));
  return entries.map(([key, each]) => `${key} ${each}`).join(", ") || "none";
}
