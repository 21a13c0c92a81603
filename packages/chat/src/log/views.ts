// What an app is shown of its chats.
import type { llm } from "toolscope";
import { badRequest } from "../errors";
import type { ChatHead, ChatStore } from "../stores/store";
import { dataOf } from "./form";
import { historyOf, withBuiltParts } from "./history";
import type { OpenChat } from "./reading";

const MAX_PAGE = 200;

/** How a chat's latest run stands. `"interrupted"` means that its process died. */
export type ChatStatus = "running" | "paused" | "done" | "aborted" | "failed" | "interrupted";

/** A chat, as a list shows it. */
export interface ChatSummary {
  readonly id: string;
  /** The beginning of its first message. */
  readonly title: string;
  /** When its last user message came. */
  readonly updatedAt: Date;
}

/** Some of an owner's chats, the latest first. */
export interface ChatPage {
  readonly chats: readonly ChatSummary[];
  /** Null on the last page. */
  readonly nextCursor: string | null;
}

/** A call that waits for `chats.decide`. */
export interface ChatApproval extends Pick<llm.PendingApproval, "id" | "name" | "args"> {
  /** Whether it waits for an output, and not for a decision. */
  readonly isClientTool: boolean;
}

/** A stored chat. */
export interface Chat extends ChatSummary {
  readonly status: ChatStatus;
  /** Its history as the model gets it, without the agent's system messages. */
  readonly messages: readonly llm.Message[];
  readonly pendingApprovals: readonly ChatApproval[];
}

export function summaryOf(head: ChatHead): ChatSummary {
  return { id: head.id, title: dataOf(head).title, updatedAt: new Date(head.updatedAt) };
}

export function toChat({ head, transcript }: OpenChat): Chat {
  const { status, waiting } = transcript.latest!;
  const messages = historyOf(transcript.exchanges).map(withBuiltParts);
  const pendingApprovals = waiting.map(({ approval, toolCall, role }) => ({
    id: approval!.id,
    name: toolCall.name,
    args: approval!.args,
    isClientTool: role === "client",
  }));
  return { ...summaryOf(head), status, messages, pendingApprovals };
}

export async function listChats(
  store: ChatStore,
  owner: string,
  { limit = 50, cursor }: { limit?: number | undefined; cursor?: string | undefined },
): Promise<ChatPage> {
  if (!Number.isInteger(limit) || limit < 1 || limit > MAX_PAGE)
    throw badRequest(`The limit is invalid. Give a whole number from 1 to ${MAX_PAGE}.`);
  const [, updatedAt, id] = /^(\d{1,15})_([!-~]+)$/.exec(cursor ?? "") ?? [];
  if (cursor && !id) throw badRequest("The cursor is invalid. Give the last page's nextCursor.");
  const after = id ? { updatedAt: Number(updatedAt), id } : undefined;
  const heads = await store.list(owner, limit + 1, after);
  const last = heads.length > limit ? heads[limit - 1]! : undefined;
  return {
    chats: heads.slice(0, limit).map(summaryOf),
    nextCursor: last ? `${last.updatedAt}_${last.id}` : null,
  };
}
