// Users keep this form for good. Any change to what it means needs a new version and a migration.
import { llm } from "toolscope";
import type { Carried, Checkpoint, ToolRole, UnknownWrite } from "toolscope/integration";
import type { ChatHead } from "../stores/store";
import type { Omission } from "./omissions";

export const CHAT_VERSION = 1;

/** The `data` of a chat's head. */
export interface HeadData {
  readonly formatVersion: number;
  readonly title: string;
  readonly lease?: Lease | undefined;
  /** Set while it is paused for a client tool. */
  readonly awaitsClient?: true | undefined;
}

/** The right to add to a chat, which one run has at a time. */
export interface Lease {
  readonly holder: string;
  /** When another run may take it, in milliseconds since 1970. */
  readonly until: number;
  /** Set by any process, to ask the holder to stop. */
  readonly mustStop?: true | undefined;
}

export type SavedOutput = ReturnType<llm.ToolOutput["toJSON"]>;

export type UserPart = Exclude<llm.UserPart, llm.ToolOutput>;

/** What the browser said of a file, and core does not keep. */
export interface FileLabel {
  readonly name?: string | undefined;
  readonly mediaType?: string | undefined;
}

/** A user's message. It begins an exchange. */
export interface UserEntry {
  readonly type: "user";
  readonly id: string;
  /** The id of the message that browsers show all of its replies in. */
  readonly answerId: string;
  readonly content: readonly UserPart[];
  /** One for each part that is not text. */
  readonly files?: readonly FileLabel[] | undefined;
  /** What the agent's prompt made of it, where that is something else. Only the model gets this. */
  readonly sent?: readonly llm.Message[] | undefined;
}

export interface ReplyEntry {
  readonly type: "reply";
  readonly id: string;
  /** For a sub-agent's reply, the id of the call that it works for. */
  readonly parent?: string | undefined;
  readonly message: llm.AssistantMessage;
  /** One for each of its tool calls. */
  readonly roles: readonly ToolRole[];
  readonly finishReason: llm.FinishReason | null;
}

/** A write is about to start. */
export interface WriteEntry extends UnknownWrite {
  readonly type: "write";
  readonly name: string;
  /** Its call or, if that is not stored, the one that it runs inside. */
  readonly call: string;
}

export interface PauseEntry {
  readonly type: "pause";
  readonly checkpoint: Checkpoint;
  readonly approvals: readonly Approval[];
}

/** A call that waits for a decision or, for a client tool, for its output. */
export interface Approval extends Pick<llm.PendingApproval, "id" | "args"> {
  readonly call: string;
}

export interface Answer extends llm.Decision {
  /** The id of the approval. */
  readonly id: string;
  /** Set for a client tool. */
  readonly output?: SavedOutput | undefined;
}

export interface EndEntry {
  readonly type: "end";
  /** `"interrupted"` where its process has died. */
  readonly status: "done" | "aborted" | "failed" | "interrupted";
  /** What the browser is told of a failure. */
  readonly notice?: string | undefined;
  /** Set where the user's message can never fit in a request, so that later ones leave it out. */
  readonly isTooLong?: true | undefined;
}

/** One line of a chat's log. */
export type Entry =
  | UserEntry
  | ReplyEntry
  | WriteEntry
  | PauseEntry
  | EndEntry
  /** Drops the exchange of a user's message, and all later ones. */
  | { readonly type: "rewind"; readonly to: string }
  | { readonly type: "output"; readonly call: string; readonly output: SavedOutput }
  /** A write's outcome is known. */
  | { readonly type: "outcome"; readonly idempotencyKey: string; readonly succeeded: boolean }
  /** The provider took the history only without this, so later requests leave it out too. */
  | { readonly type: "omission"; readonly omission: Omission }
  | { readonly type: "answer"; readonly answer: Answer }
  | { readonly type: "carried"; readonly carried: Omit<Carried, "unknownWrites"> };

/** A tool call's id in a chat. A provider's own may repeat from one reply to the next. */
export function partId(replyId: string, position: number): string {
  return `${replyId}-${position}`;
}

export function dataOf({ id, data }: ChatHead): HeadData {
  const parsed = JSON.parse(data) as HeadData;
  if (parsed.formatVersion <= CHAT_VERSION) return parsed;
  throw new llm.RestoreError(
    `Chat "${id}" has format version ${parsed.formatVersion}, and this @toolscope/chat reads up to ${CHAT_VERSION}. Upgrade it.`,
  );
}

/** The head's lease, unless that has run out. */
export function leaseOn(head: ChatHead): Lease | undefined {
  const { lease } = dataOf(head);
  return lease && lease.until > Date.now() ? lease : undefined;
}

/** The next version of a head. */
export function revised(head: ChatHead, changes: Partial<HeadData>): ChatHead {
  const data = JSON.stringify({ ...dataOf(head), ...changes });
  return { ...head, version: crypto.randomUUID(), data };
}

/** The result is left out where the model was sent other text, so that no browser can get it. */
export function toSavedOutput(given: llm.ToolOutput): SavedOutput {
  // Middleware may have returned a plain copy, which this reads as a request does.
  const output = llm.messages.user(given).content[0] as llm.ToolOutput;
  const saved = output.toJSON();
  return saved.modelText === undefined || output.images.length > 0
    ? saved
    : { ...saved, result: null };
}
