// The chat routes that useChat does not call by itself.
import type { UIMessage } from "ai";

export type Message = UIMessage<{ status?: string }>;

export interface ChatSummary {
  id: string;
  title: string;
}

export interface StoredChat {
  status?: string;
  messages: Message[];
}

async function request(method: string, path: string): Promise<Response> {
  const response = await fetch(`/api/chat/${path}`, { method });
  if (response.ok || response.status === 404) return response;
  throw new Error(await response.text());
}

/** The latest 50. The route's `nextCursor` leads to older ones. */
export async function listChats(): Promise<ChatSummary[]> {
  const response = await request("GET", "");
  return ((await response.json()) as { chats: ChatSummary[] }).chats;
}

/** A chat that the server does not have is an empty one. */
export async function loadChat(id: string): Promise<StoredChat> {
  const response = await request("GET", id);
  return response.ok ? ((await response.json()) as StoredChat) : { messages: [] };
}

export async function stopChat(id: string): Promise<void> {
  await request("POST", `${id}/stop`);
}

export async function deleteChat(id: string): Promise<void> {
  await request("DELETE", id);
}
