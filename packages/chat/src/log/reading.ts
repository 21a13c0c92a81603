import { badRequest, noSuchChat } from "../errors";
import type { ChatHead, ChatStore, StoredChat } from "../stores/store";
import { recovery } from "./closing";
import { type Lease, leaseOn } from "./form";
import { Transcript } from "./transcript";

/** A position past the end of any chat, to read its head alone. */
export const NO_ENTRIES = 2 ** 31 - 1;

const CHAT_ID = /^[\w-][\w.:~@-]{0,127}$/;

/** One chat of one owner. */
export interface ChatKey {
  readonly id: string;
  readonly owner: string;
}

/** A chat as it stands now. */
export interface OpenChat {
  readonly head: ChatHead;
  /** The lease of the run in progress, if there is one. */
  readonly lease: Lease | undefined;
  readonly transcript: Transcript;
  /** How many entries are stored. */
  readonly position: number;
}

export function checkChatId(id: unknown): string {
  if (typeof id === "string" && CHAT_ID.test(id)) return id;
  throw badRequest("The chat's id is missing or invalid. Give up to 128 letters, digits, _ and -.");
}

/** Undefined if no chat has this id. It throws a 404 if the chat is another owner's. */
export async function readOwn(
  store: ChatStore,
  { id, owner }: ChatKey,
  from: number,
): Promise<StoredChat | undefined> {
  const stored = await store.read(checkChatId(id), from);
  if (stored && stored.head.owner !== owner) throw noSuchChat();
  return stored;
}

export async function openChat(store: ChatStore, key: ChatKey): Promise<OpenChat | undefined> {
  // The head comes first, so that a stranger's request cannot have a long chat read.
  const stored = (await readOwn(store, key, NO_ENTRIES)) && (await readOwn(store, key, 0));
  if (!stored) return undefined;
  const { head, entries } = stored;
  const lease = leaseOn(head);
  return { head, lease, transcript: new Transcript(entries), position: entries.length };
}

/** A chat for reading. A run whose process has died is shown as ended, as the next run will store it. */
export async function viewChat(store: ChatStore, key: ChatKey): Promise<OpenChat> {
  const chat = await openChat(store, key);
  if (!chat) throw noSuchChat();
  if (!chat.lease) for (const entry of recovery(chat.transcript.latest)) chat.transcript.add(entry);
  return chat;
}
