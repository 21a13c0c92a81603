import type { ChatHead, ChatStore, ListPosition } from "./store";

/** A store for tests. Its chats last as long as it does. */
export function memoryStore(): ChatStore {
  const chats = new Map<string, { head: ChatHead; entries: string[] }>();
  return {
    async read(id, from) {
      const chat = chats.get(id);
      return chat && { head: chat.head, entries: chat.entries.slice(from) };
    },
    async write(head, added, expected) {
      const { head: stored, entries = [] } = chats.get(head.id) ?? {};
      if (stored?.version !== expected) return false;
      for (const entry of added) entries.push(entry);
      chats.set(head.id, { head: { ...head }, entries });
      return true;
    },
    async list(owner, limit, after) {
      return [...chats.values()]
        .map(({ head }) => head)
        .filter((head) => head.owner === owner && (!after || isOlder(head, after)))
        .sort((one, other) => (isOlder(one, other) ? 1 : -1))
        .slice(0, limit);
    },
    async delete(id, owner) {
      return chats.get(id)?.head.owner === owner && chats.delete(id);
    },
  };
}

function isOlder(one: ListPosition, other: ListPosition): boolean {
  return one.updatedAt === other.updatedAt ? one.id < other.id : one.updatedAt < other.updatedAt;
}
