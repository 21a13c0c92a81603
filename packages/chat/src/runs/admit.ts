// From a command to a run: read the chat, call the agent, and then store the command and take the lease in one write.
import { llm } from "toolscope";
import { ChatCall, isPendingResponse, withSignal } from "toolscope/integration";
import { busy, noSuchChat } from "../errors";
import { recovery } from "../log/closing";
import { CHAT_VERSION, type Entry, type HeadData, revised, type UserPart } from "../log/form";
import { splitPrompt } from "../log/history";
import { Journal, LeaseLostError } from "../log/journal";
import { type ChatKey, openChat } from "../log/reading";
import { Transcript } from "../log/transcript";
import type { Agent } from "../options";
import type { ChatHead, ChatStore } from "../stores/store";
import { type Command, meantBy, planDecisions, planMessage } from "./commands";
import type { Admitted } from "./live-run";

const TITLE_LENGTH = 80;

export interface AdmitSettings {
  readonly store: ChatStore;
  readonly agent: Agent<llm.Context>;
  readonly leaseMs: number;
}

export async function admit(
  { store, agent, leaseMs }: AdmitSettings,
  key: ChatKey,
  given: Command,
  ctx: llm.Context,
): Promise<Admitted> {
  const chat = await openChat(store, key);
  if (chat?.lease) throw busy();
  const transcript = chat?.transcript ?? new Transcript();
  const command = meantBy(given, transcript);
  if (!chat && command.type === "decide") throw noSuchChat();
  const entries: Entry[] = [];
  const add = (added: readonly Entry[]): void => {
    for (const entry of added) {
      transcript.add(entry);
      entries.push(entry);
    }
  };
  add(recovery(transcript.latest));
  const plan = command.type === "message" ? planMessage(transcript, command) : undefined;
  add(command.type === "decide" ? planDecisions(transcript, command) : plan!.entries);

  const controller = new AbortController();
  const { content } = plan?.message ?? transcript.latest!.user;
  const call = await callAgent(agent, withSignal(ctx, controller.signal), content);
  const { opening, message } = splitPrompt(call.messages);
  let head = chat?.head ?? newHead(key);
  if (plan) {
    const isAsGiven = JSON.stringify(message) === JSON.stringify([llm.messages.user(content)]);
    const sent = isAsGiven ? undefined : message;
    add([{ type: "user", ...plan.message, answerId: crypto.randomUUID(), sent }]);
    head = { ...revised(head, { title: titleOf(transcript) }), updatedAt: Date.now() };
  }

  const { version: expected, updatedAt } = chat?.head ?? {};
  const start = { head, expected, updatedAt, position: chat?.position ?? 0 };
  const journal = new Journal(store, leaseMs, start);
  for (const entry of entries) journal.add(entry);
  await journal.flush().catch((error: unknown) => {
    throw error instanceof LeaseLostError ? busy() : error;
  });
  return { transcript, journal, call, opening, controller };
}

function callAgent(
  agent: Agent<llm.Context>,
  ctx: llm.Context,
  content: readonly UserPart[],
): Promise<ChatCall> {
  const texts = content.filter((part) => part.type === "text");
  const isText = texts.length === content.length;
  const pending = agent(ctx, isText ? texts.map(({ text }) => text).join("\n") : content);
  if (isPendingResponse(pending)) return ChatCall.from(pending);
  Promise.resolve(pending).catch(() => undefined);
  throw new llm.UsageError(
    "A chat's agent did not return a call that has yet to be sent. Return a @call method's result as it is: do not await or stream it, in the agent or in a decorator.",
  );
}

function newHead(key: ChatKey): ChatHead {
  const data: HeadData = { formatVersion: CHAT_VERSION, title: "" };
  return { ...key, version: "", updatedAt: 0, data: JSON.stringify(data) };
}

function titleOf({ exchanges }: Transcript): string {
  const { content, files } = exchanges[0]!.user;
  const text = content.find((part) => part.type === "text")?.text ?? files?.[0]?.name ?? "";
  const characters = Iterator.from(text.trim()).take(TITLE_LENGTH);
  return [...characters].join("").replace(/\s+/g, " ");
}
