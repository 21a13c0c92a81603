import type { Call, Exchange } from "../../log/exchange";
import type { SavedOutput } from "../../log/form";
import type { ReplyPlace } from "../../runs/feed";
import { DROPPED, Encoder, modelTextOf, type Part } from "../encoder";
import { parsedOrText } from "../fields";
import type { UIChunk } from "./chunks";
import { SubAgentParts } from "./sub-agent-parts";

const FINISH_REASONS = new Map([
  ["max_tokens", "length"],
  ["context_length_exceeded", "length"],
  ["refusal", "content-filter"],
]);

/**
 * The stock client sends a decision only once every tool part of the message's last step is done or
 * decided. So a call that may have to wait for another's decision is shown only when it starts, and
 * a sub-agent's approvals get a step of their own.
 */
export class UIMessageEncoder extends Encoder<UIChunk> {
  readonly #subAgents = new SubAgentParts((chunk) => this.emit(chunk));
  /** The calls that have a tool part, and whether that has its whole input. */
  readonly #parts = new Map<string, boolean>();
  /** The calls in the last step, and whether each is done or waits for the browser. */
  #step = new Map<string, boolean>();
  #replyId: string | undefined;
  #isStepOpen = false;
  #hasCallThatMayWait = false;

  /** @param isLive Whether a client will act on the chunks, so that it must not be asked anything twice. */
  constructor(
    exchange: Exchange,
    private readonly isLive: boolean,
  ) {
    super(exchange);
  }

  open(): void {
    this.#isStepOpen = false;
    this.emit({ type: "start", messageId: this.exchange.user.answerId });
  }

  close(): void {
    const { status, notice } = this.end ?? {};
    // A client that finds only finished calls in the last step would post them by itself.
    const endsInCalls = status && this.#step.size > 0;
    if (endsInCalls) this.#startStep();
    // It takes that step into its message only with the next change.
    if (status && (endsInCalls || status !== "done"))
      this.emit({ type: "message-metadata", messageMetadata: { status } });
    if (this.#isStepOpen) this.emit({ type: "finish-step" });
    if (notice) return this.emit({ type: "error", errorText: notice });
    if (status === "aborted") return this.emit({ type: "abort" });
    const early = FINISH_REASONS.get(this.exchange.latestReply()?.finishReason ?? "");
    this.emit({ type: "finish", finishReason: status ? (early ?? "stop") : "tool-calls" });
  }

  protected partStarted({ id, reply, kind, name, role }: Part): void {
    if (reply.parent) return this.callStarted(this.callOf(reply.parent));
    if (this.#replyId !== reply.id) {
      [this.#replyId, this.#hasCallThatMayWait] = [reply.id, false];
      this.#startStep();
    }
    if (kind !== "tool_call") return this.emit({ type: `${nameOf(kind)}-start`, id });
    const isHeldBack = role === "subAgent" || (role !== "read" && this.#hasCallThatMayWait);
    this.#hasCallThatMayWait ||= role !== "read";
    if (isHeldBack) return;
    this.#parts.set(id, false);
    this.#step.set(id, false);
    this.emit({ type: "tool-input-start", toolCallId: id, toolName: name });
  }

  protected partGrew(part: Part, delta: string): void {
    const { id, reply, kind } = part;
    if (reply.parent) this.#subAgents.showText(part, false);
    else if (kind !== "tool_call") this.emit({ type: `${nameOf(kind)}-delta`, id, delta });
    else if (this.#parts.has(id))
      this.emit({ type: "tool-input-delta", toolCallId: id, inputTextDelta: delta });
  }

  protected partEnded(part: Part): void {
    if (part.reply.parent) this.#subAgents.showText(part, true);
    else if (part.kind !== "tool_call")
      this.emit({ type: `${nameOf(part.kind)}-end`, id: part.id });
  }

  protected callProposed(call: Call): void {
    if (call.parent) this.#subAgents.showCall(call, { state: "input-available" });
    else if (call.role === "read") this.#showInput(call);
  }

  protected callDropped({ id }: Part): void {
    if (this.#parts.has(id))
      this.emit({ type: "tool-output-error", toolCallId: id, errorText: DROPPED });
  }

  protected callStarted(call: Call): void {
    if (!call.parent) this.#showInput(call);
  }

  protected callProgressed(call: Call, value: unknown): void {
    const progress = { output: value, preliminary: true } as const;
    if (call.parent) this.#subAgents.showCall(call, { state: "output-available", ...progress });
    if (this.#parts.has(call.id))
      this.emit({ type: "tool-output-available", toolCallId: call.id, ...progress });
  }

  protected callEnded(call: Call, saved: SavedOutput): void {
    const { result, modelText, error } = saved;
    const outcome = error
      ? ({ state: "output-error", errorText: modelTextOf(saved) } as const)
      : ({
          state: "output-available",
          output: modelText === undefined ? result : parsedOrText(modelText),
        } as const);
    if (call.parent) this.#subAgents.showCall(call, outcome);
    else this.#showInput(call);
    if (!this.#parts.has(call.id)) return;

    if (this.#step.has(call.id)) this.#step.set(call.id, true);
    const toolCallId = call.id;
    const providerExecuted = call.role === "client" ? false : undefined;
    if (call.answer?.approved === false && call.role !== "client")
      this.emit({ type: "tool-output-denied", toolCallId });
    else if (outcome.state === "output-error")
      this.emit({
        type: "tool-output-error",
        toolCallId,
        errorText: outcome.errorText,
        providerExecuted,
      });
    else
      this.emit({
        type: "tool-output-available",
        toolCallId,
        output: outcome.output,
        providerExecuted,
      });
  }

  /** Client 6 cannot take anything back, so a page is only told where a retry begins. */
  protected restarted({ id }: ReplyPlace): void {
    if (id === this.#replyId) this.emit({ type: "data-retry", id, data: {} });
  }

  protected paused(): void {
    const isBlocked = [...this.#step].some(
      ([id, isSettled]) => !isSettled && !this.asked.some((call) => call.id === id),
    );
    if (isBlocked) this.#startStep();
    for (const call of this.asked) if (!this.#step.get(call.id)) this.#ask(call);
  }

  #ask(call: Call): void {
    const { id: toolCallId, role, approval, answer } = call;
    const isOpen = !answer && !call.output;
    this.#emitInput(call, approval!.args, isOpen);
    this.#step.set(toolCallId, true);
    if (role === "client") {
      if (answer?.output) this.callEnded(call, answer.output);
    } else if (!this.isLive || !answer?.approved)
      this.emit({ type: "tool-approval-request", toolCallId, approvalId: approval!.id });
  }

  #showInput(call: Call): void {
    if (this.#parts.get(call.id)) return;
    this.#emitInput(call, parsedOrText(call.toolCall.args), false);
    this.#step.set(call.id, false);
  }

  /** @param isOpen Whether the browser is to answer it. It must never run a client tool's call that is not. */
  #emitInput({ id, toolCall, role }: Call, input: unknown, isOpen: boolean): void {
    const providerExecuted = (this.isLive && role === "client" && !isOpen) || undefined;
    this.#parts.set(id, true);
    this.emit({
      type: "tool-input-available",
      toolCallId: id,
      toolName: toolCall.name,
      input,
      providerExecuted,
    });
  }

  #startStep(): void {
    if (this.#isStepOpen) this.emit({ type: "finish-step" });
    this.emit({ type: "start-step" });
    [this.#step, this.#isStepOpen] = [new Map(), true];
  }
}

function nameOf(kind: "text" | "thought"): "text" | "reasoning" {
  return kind === "text" ? kind : "reasoning";
}
