import { LLMError, refuseUnknownOptions, UsageError } from "../errors";
import { user } from "../messages/builders";
import type { FinishReason, Usage } from "../messages/chunks";
import type { AssistantPart, Text, ToolCall } from "../messages/content";
import { checkAnswered } from "../messages/conversation";
import type { Message, UserContent } from "../messages/message";
import type { ToolOutput } from "../messages/tool-output";
import { MODEL_VIEW } from "../schema/to-json";
import type { ExecuteOptions } from "../tools/tool";
import type { Toolkit } from "../tools/toolkit";
import type { Reply } from "./accumulator";

const DEFAULT_MAX_TOOL_ROUNDS = 50;

export interface LoopOptions {
  /** How many tool rounds in a row `resume` allows. Defaults to 50. Later responses keep it. */
  maxToolRounds?: number | undefined;
}

/** What stays the same from one response to the next. */
export interface Conversation {
  readonly toolkit: Toolkit;
  send(messages: readonly Message[]): Promise<Reply>;
}

interface Progress {
  readonly toolRounds: number;
  readonly maxToolRounds: number;
}

/** The model kept calling tools past `maxToolRounds`. */
export class ToolLoopLimitError extends LLMError {
  override name = "ToolLoopLimitError";
  readonly #response: Response;

  constructor(
    response: Response,
    readonly maxToolRounds: number,
  ) {
    super(
      `Model "${response.modelId}" still calls tools after ${maxToolRounds} rounds in a row. Look ` +
        "for a loop in error.response.messages, or go on with error.response.runTools({ maxToolRounds }).",
    );
    this.#response = response;
  }

  /** The last response. A getter, so that logging the error does not print the conversation. */
  get response(): Response {
    return this.#response;
  }
}

/** Sends the first request of a conversation. */
export async function startConversation(
  conversation: Conversation,
  messages: readonly Message[],
  options: LoopOptions,
): Promise<Response> {
  const progress = { toolRounds: 0, maxToolRounds: roundLimit(options, DEFAULT_MAX_TOOL_ROUNDS) };
  return new Response(conversation, messages, await conversation.send(messages), progress);
}

function roundLimit({ maxToolRounds }: LoopOptions, inherited: number): number {
  if (maxToolRounds === undefined) return inherited;
  if (maxToolRounds >= 0) return maxToolRounds;
  throw new UsageError(`maxToolRounds is ${maxToolRounds}. Give a number of 0 or more.`);
}

/** One reply of a model, with the conversation that led to it. It never changes. */
export class Response {
  /** The whole conversation, this reply included. */
  readonly messages: readonly Message[];
  /** This reply's parts, in order. */
  readonly content: readonly AssistantPart[];
  /** The calls that the model proposes. Test its `length`: an empty array is truthy. */
  readonly toolCalls: readonly ToolCall[];
  /** Null for a normal ending, with or without tool calls. */
  readonly finishReason: FinishReason | null;
  /** This request's tokens, or null if the provider gave no figures. */
  readonly usage: Usage | null;
  readonly providerId: string;
  readonly modelId: string;
  readonly #raw: unknown;
  readonly #conversation: Conversation;
  readonly #progress: Progress;
  #outputs: Promise<ToolOutput[]> | undefined;

  /** Responses come from calls; this constructor is not public API. */
  constructor(
    conversation: Conversation,
    sent: readonly Message[],
    reply: Reply,
    progress: Progress,
  ) {
    this.messages = Object.freeze([...sent, reply.message]);
    this.content = reply.message.content;
    this.toolCalls = Object.freeze(this.content.filter((part) => part.type === "tool_call"));
    this.finishReason = reply.finishReason;
    this.usage = reply.usage;
    this.providerId = reply.providerId;
    this.modelId = reply.modelId;
    this.#raw = reply.raw;
    this.#conversation = conversation;
    this.#progress = progress;
  }

  /** The tools that were offered. */
  get toolkit(): Toolkit {
    return this.#conversation.toolkit;
  }

  /** The provider's reply, as parsed from JSON. */
  get raw(): unknown {
    return this.#raw;
  }

  get texts(): readonly Text[] {
    return this.content.filter((part) => part.type === "text");
  }

  /** This reply's text, or "" if it has none. */
  text(separator = "\n"): string {
    return this.texts.map(({ text }) => text).join(separator);
  }

  /** This reply's text and tool calls, for a person to read. */
  pretty(): string {
    return this.content
      .map((part) =>
        part.type === "text" ? part.text : `**ToolCall (${part.name}):** ${part.args}`,
      )
      .join("\n\n");
  }

  /**
   * Checks and runs this reply's tool calls, concurrently. The outputs are in call order, and a
   * failure is an output with `error` set. Calling it again gives the same outputs.
   */
  async executeTools(options: ExecuteOptions = {}): Promise<ToolOutput[]> {
    refuseUnknownOptions("executeTools()", options, ["ctx"]);
    this.#outputs ??= Promise.all(
      this.toolCalls.map((call) => this.toolkit.execute(call, options)),
    );
    return [...(await this.#outputs)];
  }

  /** Sends tool outputs or new user content, and returns the next response. */
  async resume(content: UserContent, options: LoopOptions = {}): Promise<Response> {
    refuseUnknownOptions("resume()", options, ["maxToolRounds"]);
    const message = user(content);
    checkAnswered(this.messages.at(-1), message);
    if (message.content.length === 0) {
      throw new UsageError(
        "resume() was given nothing to send. If this is a tool loop, write " +
          "`while (response.toolCalls.length > 0)`: an empty array is truthy in JavaScript.",
      );
    }
    const progress = this.#nextProgress(options);
    const messages = [...this.messages, message];
    return new Response(
      this.#conversation,
      messages,
      await this.#conversation.send(messages),
      progress,
    );
  }

  /** Repeats `executeTools` and `resume` until the model answers, and returns that response. */
  async runTools(options: ExecuteOptions & LoopOptions = {}): Promise<Response> {
    const { maxToolRounds, ...executeOptions } = options;
    // oxlint-disable-next-line typescript/no-this-alias -- The loop starts at this response.
    let response: Response = this;
    while (response.toolCalls.length > 0) {
      // Throws now, rather than after running tools whose outputs could not be sent.
      response.#nextProgress(options);
      response = await response.resume(await response.executeTools(executeOptions), {
        maxToolRounds,
      });
    }
    return response;
  }

  /** A tool that returns a response gives the model its answer, not its conversation. */
  [MODEL_VIEW](): string {
    if (this.toolCalls.length === 0) return this.text();
    throw new UsageError(
      "It holds a response with open tool calls; return `await response.runTools()`.",
    );
  }

  #nextProgress(options: LoopOptions): Progress {
    const maxToolRounds = roundLimit(options, this.#progress.maxToolRounds);
    const toolRounds = this.toolCalls.length > 0 ? this.#progress.toolRounds + 1 : 0;
    if (toolRounds > maxToolRounds) throw new ToolLoopLimitError(this, maxToolRounds);
    return { toolRounds, maxToolRounds };
  }
}
