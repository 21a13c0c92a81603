import { deepEqual, equal } from "node:assert/strict";
import type { ChatHead, ChatStore } from "./store";

/** One thing that every store has to do. `run` rejects if this one does not. */
export interface StoreCheck {
  readonly name: string;
  run(this: void, store: ChatStore): Promise<void>;
}

function newHead(fields: Partial<ChatHead> = {}): ChatHead {
  const [id, owner] = [crypto.randomUUID(), crypto.randomUUID()];
  return { id, owner, version: "v1", updatedAt: 1_800_000_000_001, data: "{}", ...fields };
}

/** Compares plain copies, so that a store's own classes do not matter. */
function same(actual: unknown, expected: unknown): void {
  deepEqual(JSON.parse(JSON.stringify([actual])), JSON.parse(JSON.stringify([expected])));
}

const CHECKS: Record<string, StoreCheck["run"]> = {
  async "has no chat that was never written"(store) {
    const { id, owner } = newHead();
    equal(await store.read(id, 0), undefined);
    equal(await store.write(newHead({ id }), ["a"], "v0"), false);
    equal(await store.read(id, 0), undefined);
    equal(await store.delete(id, owner), false);
  },

  async "gives back any text as it was written"(store) {
    const texts = [
      '{"b":1, "a":"\\u0000\\ud800"}',
      "'; -- \\ $1 {,}\r\n\"é😀",
      "NULL",
      "x".repeat(2_000_000),
    ];
    const head = newHead({ owner: `o'"é😀${crypto.randomUUID()}`, data: texts[0]! });
    equal(await store.write(head, texts, undefined), true);
    same(await store.read(head.id, 0), { head, entries: texts });
  },

  async "appends in order, and reads from any position"(store) {
    const first = newHead();
    const many = Array.from({ length: 120 }, (_, position) => String(position));
    const last = { ...first, version: "v3", updatedAt: first.updatedAt + 1, data: "[]" };
    equal(await store.write(first, many.slice(0, 3), undefined), true);
    equal(await store.write({ ...first, version: "v2" }, [], "v1"), true);
    equal(await store.write(last, many.slice(3), "v2"), true);
    for (const from of [0, 2, 119, 120, 2 ** 31 - 1])
      same(await store.read(first.id, from), { head: last, entries: many.slice(from) });
  },

  async "writes nothing unless the version is the expected one"(store) {
    const head = newHead();
    await store.write(head, ["a"], undefined);
    equal(await store.write({ ...head, version: "v2" }, ["b"], "v0"), false);
    equal(await store.write({ ...head, owner: "another" }, ["b"], undefined), false);
    same(await store.read(head.id, 0), { head, entries: ["a"] });
  },

  async "lets exactly one of many writers at once win"(store) {
    const head = newHead();
    const winners: string[] = [];
    for (const round of ["create", "replace"]) {
      const versions = Array.from({ length: 12 }, (_, writer) => `${round}-${writer}`);
      const expected = winners.at(-1);
      const results = await Promise.all(
        versions.map((version) => store.write({ ...head, version }, [version], expected)),
      );
      equal(results.filter(Boolean).length, 1);
      winners.push(versions[results.indexOf(true)]!);
    }
    same(await store.read(head.id, 0), {
      head: { ...head, version: winners[1] },
      entries: winners,
    });
  },

  async "never shows a head without the entries that were written with it"(store) {
    const head = newHead({ version: "0" });
    await store.write(head, [], undefined);
    for (let count = 2; count <= 40; count += 2) {
      const next = { ...head, version: String(count) };
      const writing = store.write(next, ["a", "b"], String(count - 2));
      const reads = await Promise.all([1, 2, 3].map(() => store.read(head.id, 0)));
      for (const chat of reads) equal(String(chat?.entries.length), chat?.head.version);
      await writing;
    }
  },

  async "lists one owner's chats in pages, the latest first"(store) {
    const { id, owner } = newHead();
    const heads = [3, 2, 2, 2, 1].map((updatedAt, position) =>
      newHead({ id: `${id}-${9 - position}`, owner, updatedAt }),
    );
    for (const head of [...heads.toReversed(), newHead()]) await store.write(head, [], undefined);
    same(await store.list(owner, 2, undefined), heads.slice(0, 2));
    same(await store.list(owner, 2, heads[1]), heads.slice(2, 4));
    same(await store.list(owner, 9, heads[3]), heads.slice(4));
  },

  async "deletes a chat with its entries, for its owner alone"(store) {
    const head = newHead();
    await store.write(head, ["a"], undefined);
    equal(await store.delete(head.id, "another"), false);
    equal(await store.delete(head.id, head.owner), true);
    same(await store.list(head.owner, 9, undefined), []);
    equal(await store.write({ ...head, version: "v2" }, ["b"], "v1"), false);
    equal(await store.write(head, ["c"], undefined), true);
    same(await store.read(head.id, 0), { head, entries: ["c"] });
  },
};

/** What a `ChatStore` has to do, as checks for any test runner. They use random ids, so one store can serve them all. */
export const storeContract: readonly StoreCheck[] = Object.entries(CHECKS).map(([name, run]) => ({
  name,
  run,
}));
