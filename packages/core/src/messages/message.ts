import type { AssistantPart, Text } from "./content";
import type { Media } from "./media";
import type { ToolOutput, ToolOutputInit } from "./tool-output";

/** A part of a user message. */
export type UserPart = Text | Media | ToolOutput;

/** Instructions for the model. Make one with `llm.messages.system`. */
export interface SystemMessage {
  readonly role: "system";
  readonly content: Text;
}

/** A turn of the user's, or tool outputs. Make one with `llm.messages.user`. */
export interface UserMessage {
  readonly role: "user";
  readonly content: readonly UserPart[];
  /** Tells speakers apart. Only Chat Completions sends it. */
  readonly name?: string;
}

/** A reply, with the model that gave it. Make one with `llm.messages.assistant`. */
export interface AssistantMessage {
  readonly role: "assistant";
  readonly content: readonly AssistantPart[];
  readonly providerId: string | null;
  readonly modelId: string | null;
  readonly providerModelName?: string;
  /** Tells speakers apart. Only Chat Completions sends it. */
  readonly name?: string;
  /** The provider's own form, whose reasoning state is sent back to the same model only. */
  readonly rawMessage: unknown;
}

/** One turn of a conversation. It is frozen. */
export type Message = SystemMessage | UserMessage | AssistantMessage;

type UserContentItem = string | UserPart | (ToolOutputInit & { readonly type: "tool_output" });

/** What one user message can be made of. */
export type UserContent = UserContentItem | readonly UserContentItem[];

/** What one assistant message can be made of. */
export type AssistantContent = string | AssistantPart | readonly (string | AssistantPart)[];

/** What a prompt can be: one user message's content, or a whole conversation. */
export type Content = UserContent | readonly Message[];

/** Whether the model may call tools, must not, must call some, or must call the one named. */
export type ToolChoice = "auto" | "none" | "required" | { readonly name: string };
