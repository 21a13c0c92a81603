import { AbortError, refuseUnknownOptions, untilAborted, UsageError } from "../errors";
import { user } from "../messages/builders";
import type { FinishReason, Usage } from "../messages/chunks";
import type { AssistantPart, Text, ToolCall } from "../messages/content";
import { checkAnswered } from "../messages/conversation";
import type { Message, UserContent } from "../messages/message";
import type { ToolOutput } from "../messages/tool-output";
import { MODEL_VIEW } from "../schema/to-json";
import type { PendingApproval } from "../tools/call-state";
import { Context } from "../tools/context";
import { EXECUTE_OPTIONS, registerRound } from "../tools/dispatch";
import { LIMIT_NAMES, type LimitOptions, type Limits, withLimits } from "../tools/limits";
import type { ExecuteOptions } from "../tools/policy";
import { Round } from "../tools/round";
import { Toolkit, toolkitForRound, type Tools } from "../tools/toolkit";
import {
  allowedTools,
  type Conversation,
  SEND_OPTIONS,
  type SendOptions,
  takeTurn,
  type TotalUsage,
  type Turn,
} from "./conversation";
import {
  ApprovalRequiredError,
  TokenBudgetError,
  ToolLoopLimitError,
  withResponse,
} from "./errors";
import { type SavedResponse, toSaved } from "./saved-form";
import { sign } from "./signing";

export interface ResumeOptions extends SendOptions, LimitOptions {
  /** Replaces the tools, from this request on. */
  tools?: Tools | undefined;
  /** Replaces the context, from this request on. */
  ctx?: Context | undefined;
}

export interface RunToolsOptions
  extends ExecuteOptions, LimitOptions, Pick<SendOptions, "timeoutMs"> {
  /** Replaces the tools. As a function, it chooses for each request, once the last tools have run. */
  tools?: Tools | ((response: Response) => Tools) | undefined;
}

const RESUME_OPTIONS = [...SEND_OPTIONS, ...LIMIT_NAMES, "tools", "ctx"];
const RUN_OPTIONS = [...EXECUTE_OPTIONS, ...LIMIT_NAMES, "timeoutMs", "tools"];

const ignore = (): void => undefined;

/** Makes a response, and finds which of its calls wait for approval. */
export let openResponse: (
  conversation: Conversation,
  turn: Turn,
  signal?: AbortSignal,
  load?: (round: Round) => void,
) => Promise<Response>;

/** One reply of a model, with the conversation that led to it. Its messages never change. */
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
  /** The tokens of this request and of all that led to it. */
  readonly totalUsage: TotalUsage;
  readonly providerId: string;
  readonly modelId: string;
  #conversation: Conversation;
  readonly #turn: Turn;
  readonly #round: Round;
  #toolkit: Toolkit | undefined;
  /** How far `runTools` has got, so that calling it again does not have the model act again. */
  #reached: Response = this;
  #loop: Promise<void> | undefined;

  static {
    openResponse = async (conversation, turn, signal, load): Promise<Response> => {
      const response = new Response(conversation, turn);
      load?.(response.#round);
      const screening = response.#round.screenAll({ signal });
      if (screening) await screening;
      return response;
    };
  }

  private constructor(conversation: Conversation, turn: Turn) {
    const { reply } = turn;
    this.messages = Object.freeze([...turn.earlier, reply.message]);
    this.content = reply.message.content;
    this.toolCalls = Object.freeze(this.content.filter((part) => part.type === "tool_call"));
    this.finishReason = reply.finishReason;
    this.usage = reply.usage;
    this.totalUsage = turn.totalUsage;
    this.providerId = reply.providerId;
    this.modelId = reply.modelId;
    this.#conversation = conversation;
    this.#turn = turn;
    const offered = allowedTools(conversation.toolkit, turn.toolChoice);
    this.#round = new Round(
      offered,
      conversation,
      this.toolCalls,
      reply.id,
      () => new ApprovalRequiredError(this),
    );
    registerRound(this.#round);
  }

  /** The tools that were offered. */
  get toolkit(): Toolkit {
    return (this.#toolkit ??= toolkitForRound(this.#conversation.toolkit, this.#round));
  }

  /** The provider's reply, as parsed from JSON. Null once saved and loaded. */
  get raw(): unknown {
    return this.#turn.reply.raw;
  }

  get texts(): readonly Text[] {
    return this.content.filter((part) => part.type === "text");
  }

  /** The writes that are valid and authorized, and still need `approve` or `deny`. */
  get pendingApprovals(): readonly PendingApproval[] {
    return this.#round.pendingApprovals;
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

  /** Lets a call run with the arguments that it has. It is validated and authorized again then. */
  approve(id: string): void {
    this.#round.decide(id, { approved: true });
  }

  /** Keeps a call from running. The model is told the reason. */
  deny(id: string, reason?: string): void {
    this.#round.decide(id, { approved: false, reason });
  }

  /**
   * Checks and runs this reply's tool calls, each at most once. The outputs are in call order, and
   * a failure is an output with `error` set. Throws `ApprovalRequiredError` if a decision is missing.
   */
  async executeTools(options: ExecuteOptions | Context = {}): Promise<ToolOutput[]> {
    if (options instanceof Context) return this.#round.runAll({ ctx: options });
    refuseUnknownOptions("executeTools()", options, EXECUTE_OPTIONS);
    return this.#round.runAll(options);
  }

  /** Closes the calls that have not finished, and returns an output for every call, for `resume`. */
  cancelTools(reason = "it was cancelled."): ToolOutput[] {
    return this.#round.cancelAll(reason);
  }

  /** Sends tool outputs or new user content, and returns the next response. */
  resume(content: UserContent, options?: ResumeOptions): Promise<Response>;
  /** As in Python, with the context first. */
  resume(ctx: Context, content: UserContent, options?: ResumeOptions): Promise<Response>;
  async resume(
    first: UserContent | Context,
    second?: unknown,
    third?: ResumeOptions,
  ): Promise<Response> {
    if (first instanceof Context)
      return this.resume(second as UserContent, { ...third, ctx: first });
    const options = (second ?? {}) as ResumeOptions;
    refuseUnknownOptions("resume()", options, RESUME_OPTIONS);
    const message = user(first);
    checkAnswered(this.messages.at(-1), message);
    if (message.content.length === 0) {
      throw new UsageError(
        "resume() was given nothing to send. If this is a tool loop, write " +
          "`while (response.toolCalls.length > 0)`: an empty array is truthy in JavaScript.",
      );
    }

    const { toolkit, ctx, limits } = this.#conversation;
    const conversation: Conversation = {
      ...this.#conversation,
      toolkit: options.tools ? new Toolkit(options.tools) : toolkit,
      ctx: options.ctx ?? ctx,
      limits: withLimits(limits, options),
    };
    const counts = {
      toolRounds: this.#nextRound(conversation.limits),
      totalUsage: this.totalUsage,
    };
    try {
      return await openResponse(
        conversation,
        await takeTurn(conversation, [...this.messages, message], options, counts),
        options.signal,
      );
    } catch (error) {
      throw withResponse(error, this);
    }
  }

  /**
   * Repeats `executeTools` and `resume` until the model answers, and returns that response. After
   * a failure, calling it again goes on from where it stopped.
   */
  async runTools(options: RunToolsOptions = {}): Promise<Response> {
    refuseUnknownOptions("runTools()", options, RUN_OPTIONS);
    // One loop at a time, each under its own options.
    while (this.#loop && !options.signal?.aborted)
      await untilAborted(this.#loop, options.signal, () => undefined);
    if (this.#loop) throw withResponse(new AbortError(options.signal!), this.#reached);
    const loop = this.#runLoop(options).finally(() => (this.#loop = undefined));
    this.#loop = loop.then(ignore, ignore);
    return loop;
  }

  /** The saved form, which `llm.restore` loads. It has no keys, no `deps` and no exception text. */
  toJSON(): SavedResponse {
    // Loading this one would have the model redo the rounds that an unfinished runTools has made.
    if (this.#reached !== this && this.#reached.toolCalls.length > 0) return this.#reached.toJSON();
    return toSaved(this.#conversation, this.#turn, this.#round);
  }

  /** The saved form as text. With a `secret`, it is signed, so that `llm.restore` notices any change. */
  save(options: { secret?: string } = {}): string {
    refuseUnknownOptions("save()", options, ["secret"]);
    return JSON.stringify("secret" in options ? sign(this.toJSON(), options.secret) : this);
  }

  /** A tool that returns a response gives the model its answer, not its conversation. */
  [MODEL_VIEW](): string {
    if (this.toolCalls.length === 0) return this.text();
    throw new UsageError(
      "It holds a response with open tool calls; return `await response.runTools()`.",
    );
  }

  async #runLoop({ approve, tools, ...shared }: RunToolsOptions): Promise<Response> {
    for (let response = this.#reached; ; response = this.#reached) {
      // The app may have gone on from an error's response.
      if (response.#reached !== response) this.#reached = response.#reached;
      else if (response.toolCalls.length === 0) return response;
      else {
        const limits = withLimits(response.#conversation.limits, shared);
        response.#round.policy = response.#conversation = { ...response.#conversation, limits };
        // Throws now, rather than after running tools whose outputs could not be sent.
        response.#nextRound(limits);
        const outputs = await response.executeTools({
          approve,
          ctx: shared.ctx,
          signal: shared.signal,
        });
        this.#reached = response.#reached = await response.resume(outputs, {
          ...shared,
          tools: typeof tools === "function" ? tools(response) : tools,
        });
      }
    }
  }

  /** The count of tool rounds after one more request. Throws if the limits allow none. */
  #nextRound({ maxToolRounds, maxTotalTokens }: Limits): number {
    const toolRounds = this.toolCalls.length > 0 ? this.#turn.toolRounds + 1 : 0;
    if (toolRounds > maxToolRounds) throw new ToolLoopLimitError(this, maxToolRounds);
    const isSpent = !this.usage || this.totalUsage.totalTokens >= maxTotalTokens;
    if (isSpent && maxTotalTokens !== Infinity) throw new TokenBudgetError(this, maxTotalTokens);
    return toolRounds;
  }
}
