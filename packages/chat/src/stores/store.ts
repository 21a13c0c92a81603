/** The part of a chat that is replaced with each write. */
export interface ChatHead {
  readonly id: string;
  readonly owner: string;
  /** A random token, which is new with each write. */
  readonly version: string;
  /** When its last user message came, in milliseconds since 1970. */
  readonly updatedAt: number;
  /** Text that a store only has to give back as it was. */
  readonly data: string;
}

/** A chat's head, with the entries that it had at the same moment. */
export interface StoredChat {
  readonly head: ChatHead;
  readonly entries: readonly string[];
}

/** The last chat of the page before. */
export type ListPosition = Pick<ChatHead, "updatedAt" | "id">;

/** Where chats are kept. A chat is a head and a list of entries, which only ever grows. */
export interface ChatStore {
  /** A chat with its entries from position `from` on, counted from 0. Undefined if there is none. */
  read(id: string, from: number): Promise<StoredChat | undefined>;
  /**
   * Replaces the head and appends the entries, all or nothing, if the stored head has the version
   * `expected`. With `expected` undefined, it creates the chat if there is none. Gives whether it wrote.
   */
  write(head: ChatHead, entries: readonly string[], expected: string | undefined): Promise<boolean>;
  /** Up to `limit` of an owner's chats, by `updatedAt` and then `id`, the greatest first. */
  list(owner: string, limit: number, after: ListPosition | undefined): Promise<ChatHead[]>;
  /** Removes a chat and its entries, if it is that owner's. Gives whether it did. */
  delete(id: string, owner: string): Promise<boolean>;
}
