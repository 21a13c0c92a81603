import type { Call, Exchange } from "../../log/exchange";
import type { SavedOutput } from "../../log/form";
import type { ReplyPlace } from "../../runs/feed";
import { DROPPED, Encoder, modelTextOf, type Part } from "../encoder";
import type { StreamIds } from "../protocol";
import { type AgUiEvent, interruptsIn } from "./events";
import { toAgUiMessages } from "./messages";

/** Each reply is one assistant message, and a sub-agent's run has the id of its call. */
export class AgUiEncoder extends Encoder<AgUiEvent> {
  readonly #ids: { threadId: string; runId: string };
  /** The sub-agents that have started in this stream and not finished, the outermost first. */
  readonly #subAgents = new Set<Call>();
  /** The calls of every pause so far. */
  readonly #asked: Call[] = [];
  /** The client tools' calls that this stream's own client has answered. */
  #answered = new Set<Call>();

  constructor(
    private readonly exchanges: readonly Exchange[],
    { chatId, runId = crypto.randomUUID() }: StreamIds,
  ) {
    super(exchanges.at(-1)!);
    this.#ids = { threadId: chatId, runId };
  }

  open(isReplay: boolean): void {
    this.#subAgents.clear();
    this.#answered = new Set(this.#asked.filter(({ answer }) => answer?.output));
    this.emit({ type: "RUN_STARTED", ...this.#ids });
    if (isReplay) this.#takeBack();
  }

  close(): void {
    const message = this.end?.notice;
    // A client forgets its interrupts only when a run finishes, so a resumed one does that before it fails.
    if (!message || this.#asked.length > 0) this.#finishRun();
    if (!message) return;
    if (this.#asked.length > 0)
      this.emit({ type: "RUN_STARTED", ...this.#ids, runId: crypto.randomUUID() });
    this.emit({ type: "RUN_ERROR", message });
  }

  #finishRun(): void {
    // An interrupt names its sub-agent, which has to be known in this stream.
    for (const { parent } of this.asked) this.#enter(parent);
    for (const { id } of [...this.#subAgents].reverse())
      this.emit({ type: "SUBAGENT_FINISHED", subagentRunId: id, outcome: { type: "suspended" } });
    this.emit({ type: "RUN_FINISHED", ...this.#ids, outcome: this.#outcome() });
  }

  protected partStarted({ id, reply, kind, name }: Part): void {
    if (kind === "text")
      return this.#send(reply, {
        type: "TEXT_MESSAGE_START",
        messageId: reply.id,
        role: "assistant",
      });
    if (kind === "tool_call") {
      const call = { toolCallId: id, toolCallName: name, parentMessageId: reply.id };
      return this.#send(reply, { type: "TOOL_CALL_START", ...call });
    }
    this.#send(reply, { type: "REASONING_START", messageId: id });
    this.#send(reply, { type: "REASONING_MESSAGE_START", messageId: id, role: "reasoning" });
  }

  protected partGrew({ id, reply, kind }: Part, delta: string): void {
    if (kind === "text")
      this.#send(reply, { type: "TEXT_MESSAGE_CONTENT", messageId: reply.id, delta });
    else if (kind === "tool_call")
      this.#send(reply, { type: "TOOL_CALL_ARGS", toolCallId: id, delta });
    else this.#send(reply, { type: "REASONING_MESSAGE_CONTENT", messageId: id, delta });
  }

  protected partEnded(part: Part): void {
    const { id, reply, kind, text } = part;
    if (kind === "text")
      return this.#send(reply, { type: "TEXT_MESSAGE_END", messageId: reply.id });
    if (kind === "tool_call") {
      if (text.trim() === "") this.partGrew(part, "{}");
      return this.#send(reply, { type: "TOOL_CALL_END", toolCallId: id });
    }
    this.#send(reply, { type: "REASONING_MESSAGE_END", messageId: id });
    this.#send(reply, { type: "REASONING_END", messageId: id });
  }

  protected callProposed(): void {}

  protected callStarted(): void {}

  protected paused(): void {
    this.#asked.push(...this.asked);
  }

  protected callDropped({ id, reply }: Part): void {
    this.#send(reply, result(id, DROPPED));
  }

  protected callProgressed({ id, parent }: Call, value: unknown): void {
    const activity = { activityType: "tool_progress", content: { toolCallId: id, value } };
    const event = { type: "ACTIVITY_SNAPSHOT", messageId: `${id}-progress`, ...activity };
    this.#send({ parent: parent?.id }, event);
  }

  protected callEnded(call: Call, output: SavedOutput): void {
    const text = modelTextOf(output);
    if (this.#subAgents.delete(call)) {
      const end = output.error
        ? { type: "SUBAGENT_ERROR", message: text }
        : { type: "SUBAGENT_FINISHED" };
      this.emit({ ...end, subagentRunId: call.id });
    }
    // The client has its own result already.
    if (this.#answered.has(call)) return;
    this.#send({ parent: call.parent?.id }, result(call.id, text));
  }

  protected restarted({ parent }: ReplyPlace): void {
    // Beside a sub-agent, others may be in the middle of a message.
    if (!parent) this.#takeBack();
  }

  /** Leaves the client only the replies that this stream has had whole, since it appends to a message that it has. */
  #takeBack(): void {
    const earlier = this.exchanges.slice(0, -1).flatMap((exchange) => toAgUiMessages(exchange));
    const messages = [...earlier, ...toAgUiMessages(this.exchange, this.replies)];
    this.emit({ type: "MESSAGES_SNAPSHOT", messages });
  }

  #outcome(): object {
    if (this.end) return { type: this.end.status === "done" ? "success" : "cancelled" };
    const interrupts = interruptsIn(this.asked);
    if (interrupts.length > 0) return { type: "interrupt", interrupts };
    return { type: "success", pendingToolCallIds: this.asked.map(({ id }) => id) };
  }

  #send({ parent }: Pick<ReplyPlace, "parent">, event: AgUiEvent): void {
    if (parent === undefined) return this.emit(event);
    this.#enter(this.callOf(parent));
    this.emit({ ...event, subagentRunId: parent });
  }

  #enter(call: Call | undefined): void {
    if (!call || this.#subAgents.has(call)) return;
    this.#enter(call.parent);
    this.#subAgents.add(call);
    this.emit({
      type: "SUBAGENT_STARTED",
      subagentRunId: call.id,
      name: call.toolCall.name,
      parentSubagentRunId: call.parent?.id,
      parentToolCallId: call.id,
    });
  }
}

function result(toolCallId: string, content: string): AgUiEvent {
  return { type: "TOOL_CALL_RESULT", messageId: `${toolCallId}-result`, toolCallId, content };
}
