export interface Listing {
  items: { id: number; name: string; note: string }[];
}

export const TEXT_DELTA_COUNT = 20_000;

const ITEM_BYTES = 100;
const LISTING_DELTA_BYTES = 20;
const WORDS = ["The", " harbour", " is", " a", " short", " walk", " from", " the", " hotel", ". "];

export function textDeltas(): string[] {
  return Array.from({ length: TEXT_DELTA_COUNT }, (_, index) => WORDS[index % WORDS.length]!);
}

export function listingOf(kilobytes: number): Listing {
  const items = Array.from({ length: (kilobytes * 1000) / ITEM_BYTES }, (_, id) => {
    const item = { id, name: `Place ${id}`, note: "" };
    const room = ITEM_BYTES - `${JSON.stringify(item)},`.length;
    return { ...item, note: "".padEnd(room, "Worth a visit. ") };
  });
  return { items };
}

export function listingDeltas(kilobytes: number): string[] {
  return JSON.stringify(listingOf(kilobytes)).match(RegExp(`.{1,${LISTING_DELTA_BYTES}}`, "g"))!;
}
