import { checkTimeout, UsageError } from "../errors";
import type { Usage } from "../messages/chunks";
import type { Message, ToolChoice } from "../messages/message";
import type { Limits } from "../tools/limits";
import type { Policy } from "../tools/policy";
import type { Offered } from "../tools/round";
import { offeredBy, type Toolkit } from "../tools/toolkit";
import type { Reply } from "./accumulator";

/** Options that hold for one request, and not for those that follow it. */
export interface SendOptions {
  /** Whether the model must call a tool, must not, or must call one in particular. */
  toolChoice?: ToolChoice | undefined;
  signal?: AbortSignal | undefined;
  /** How long the request may take. Defaults to the provider's limit, which is 600,000. */
  timeoutMs?: number | undefined;
}

export const SEND_OPTIONS = ["toolChoice", "signal", "timeoutMs"];

/** What one response hands on to the next. */
export interface Conversation extends Policy {
  readonly model: { readonly modelId: string; readonly params: object };
  readonly toolkit: Toolkit;
  readonly limits: Readonly<Limits>;
  readonly send: (
    conversation: Conversation,
    messages: readonly Message[],
    options: SendOptions,
  ) => Promise<Reply>;
}

/** The tokens of every request of a run so far. */
export type TotalUsage = Omit<Usage, "raw">;

/** One request and its reply, with the counts that led up to it. */
export interface Turn {
  readonly earlier: readonly Message[];
  readonly reply: Reply;
  readonly toolChoice: ToolChoice | undefined;
  readonly toolRounds: number;
  readonly totalUsage: TotalUsage;
}

export const NO_USAGE: TotalUsage = {
  inputTokens: 0,
  outputTokens: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  reasoningTokens: 0,
  totalTokens: 0,
};

export async function takeTurn(
  conversation: Conversation,
  earlier: readonly Message[],
  { toolChoice: given, signal, timeoutMs }: SendOptions,
  { toolRounds, totalUsage: before }: Pick<Turn, "toolRounds" | "totalUsage">,
): Promise<Turn> {
  checkTimeout("The request", timeoutMs);
  const toolChoice = given === undefined ? undefined : checkToolChoice(given, conversation.toolkit);
  const reply = await conversation.send(conversation, earlier, { toolChoice, signal, timeoutMs });
  const totalUsage = { ...before };
  for (const key of Object.keys(NO_USAGE) as (keyof TotalUsage)[])
    totalUsage[key] += reply.usage?.[key] ?? 0;
  return { earlier, reply, toolChoice, toolRounds, totalUsage };
}

function checkToolChoice(choice: ToolChoice, toolkit: Toolkit): ToolChoice {
  const offered = offeredBy(toolkit);
  if (choice === "auto" || choice === "none" || (choice === "required" && offered.size > 0))
    return choice;
  if (typeof choice !== "string" && offered.has(choice.name)) return { name: choice.name };
  throw new UsageError(
    `toolChoice ${JSON.stringify(typeof choice === "string" ? choice : choice.name)} cannot be met. Give "auto", "none", ` +
      `"required" or { name }, with one of the offered tools: ${[...offered.keys()].join(", ") || "none"}.`,
  );
}

/** A model that ignores `toolChoice` does not get to run what it ruled out. */
export function allowedTools(toolkit: Toolkit, choice: ToolChoice | undefined): Offered {
  const offered = offeredBy(toolkit);
  if (choice === "none") return new Map();
  return typeof choice === "object"
    ? new Map([...offered].filter(([name]) => name === choice.name))
    : offered;
}
