// All that a request can ask of a chat, and the entries that each adds to it.
import { llm } from "toolscope";
import { isRecord } from "toolscope/integration";
import { badRequest, ChatError } from "../errors";
import { closing } from "../log/closing";
import type { Call } from "../log/exchange";
import { type Answer, type Entry, toSavedOutput, type UserEntry } from "../log/form";
import type { Transcript } from "../log/transcript";

/** The answer to one of a chat's `pendingApprovals`: a decision or, for a client tool, its output or error. */
export type ChatDecision =
  | { readonly id: string; readonly approved: boolean; readonly reason?: string | undefined }
  | { readonly id: string; readonly output: unknown }
  | { readonly id: string; readonly error: string };

export type UserMessage = Pick<UserEntry, "id" | "content" | "files">;

export interface MessageCommand {
  readonly type: "message";
  readonly message: UserMessage;
  /** What to do if the chat has a message of this id: replace it, answer it again, refuse, or tell by its content. */
  readonly ifKnown: "edit" | "regenerate" | "refuse" | "compare";
}

export interface DecideCommand {
  readonly type: "decide";
  /** A browser sends its old answers again, so those that nothing waits for are passed over. */
  readonly decisions: readonly ChatDecision[];
  /** A user's message that came with them, which may be an old one. */
  readonly message?: UserMessage | undefined;
}

export type Command = MessageCommand | DecideCommand;

/** Checks a user's message, and leaves out its blank text. */
export function userMessage({
  id,
  content,
  files,
}: Omit<UserMessage, "id"> & { id: unknown }): UserMessage {
  if (typeof id !== "string" || id === "" || id.length > 200)
    throw badRequest("The message's id is missing or invalid. Give 1 to 200 characters.");
  const parts = content
    .filter((part) => part.type !== "text" || part.text.trim() !== "")
    .map((part) => (part.type === "text" ? { ...part, text: part.text.toWellFormed() } : part));
  if (parts.length === 0) throw badRequest("The message is empty. Give it text or a file.");
  return { id, content: parts, files: files?.length ? files : undefined };
}

/** A new message closes whatever waits, so denials that come with one add nothing. */
export function meantBy(command: Command, transcript: Transcript): Command {
  const { message } = command;
  if (command.type === "message" || !message || transcript.find(message.id)) return command;
  if (command.decisions.every((each) => "approved" in each && !each.approved))
    return { type: "message", message, ifKnown: "refuse" };
  throw badRequest("The body has both an approval and a new message. Send one after the other.");
}

/** The message to answer, and the entries that clear the way for it. */
export function planMessage(
  transcript: Transcript,
  { message, ifKnown }: MessageCommand,
): { message: UserMessage; entries: Entry[] } {
  const known = transcript.find(message.id);
  if (!known) {
    const { latest } = transcript;
    const reason = "the user wrote a new message instead.";
    const isPaused = latest?.status === "paused";
    return { message, entries: isPaused ? closing(latest, reason, { status: "aborted" }) : [] };
  }
  // The same message again may be a repeated request, which must not drop the turns after it.
  const isRepeat =
    ifKnown === "compare" &&
    known !== transcript.latest &&
    JSON.stringify(known.user.content) === JSON.stringify(message.content);
  if (ifKnown === "refuse" || isRepeat)
    throw new ChatError(409, "This chat already has that message. Reload it to see the answer.");
  const { id, content, files } = ifKnown === "regenerate" ? known.user : message;
  return { message: { id, content, files }, entries: [{ type: "rewind", to: id }] };
}

export function planDecisions(transcript: Transcript, { decisions }: DecideCommand): Entry[] {
  const entries = (transcript.latest?.waiting ?? []).flatMap((call): Entry[] => {
    // A browser knows a client tool's call by the call's own id.
    const ids = call.role === "client" ? [call.approval!.id, call.id] : [call.approval!.id];
    const decision = decisions.find(({ id }) => ids.includes(id));
    return decision ? [{ type: "answer", answer: toAnswer(call, decision) }] : [];
  });
  if (entries.length > 0) return entries;
  throw new ChatError(
    409,
    "Nothing in this chat waits for that answer; it may have been given already. Reload the chat.",
  );
}

export function checkDecisions(decisions: unknown): readonly ChatDecision[] {
  const isValid = (each: unknown): boolean =>
    isRecord(each) &&
    typeof each.id === "string" &&
    ("approved" in each
      ? typeof each.approved === "boolean" && typeof (each.reason ?? "") === "string"
      : "output" in each || typeof each.error === "string");
  if (Array.isArray(decisions) && decisions.every(isValid)) return decisions as ChatDecision[];
  throw badRequest(
    "The decisions are invalid. Give a list in which each has an id, and either approved (true or false), output or error.",
  );
}

function toAnswer({ approval, role, toolCall }: Call, decision: ChatDecision): Answer {
  const { id } = approval!;
  const { name } = toolCall;
  if ("approved" in decision) {
    if (role === "client" && decision.approved)
      throw badRequest(`"${name}" is a client tool. Answer it with its output, or deny it.`);
    return { id, approved: decision.approved, reason: decision.reason ?? undefined };
  }
  if (role !== "client") throw badRequest(`"${name}" runs on the server. Approve or deny it.`);
  const error = "output" in decision ? null : new llm.ToolExecutionError(name, decision.error);
  const result = "output" in decision ? decision.output : decision.error;
  const output = new llm.ToolOutput({ id: toolCall.id, name, result, error });
  return { id, approved: true, output: toSavedOutput(output) };
}
