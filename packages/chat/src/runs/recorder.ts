import { llm } from "toolscope";
import {
  carriedBy,
  checkpointOf,
  isOutcomeUnknown,
  roleIn,
  roleOf,
  writeOf,
} from "toolscope/integration";
import type { Call, Exchange } from "../log/exchange";
import { type Entry, type PauseEntry, type ReplyEntry, toSavedOutput } from "../log/form";
import type { Transcript } from "../log/transcript";
import type { ReplyPlace, Update } from "./feed";

/** Where a recorder puts what it has seen. */
export interface Sink {
  /** Stores an entry soon, and shows it. */
  record(entry: Entry): void;
  show(update: Update): void;
}

/** Turns a run's events into a chat's entries and updates. */
export class Recorder {
  /** The tool calls of the writes that are running, at any depth. */
  readonly runningWrites = new Set<llm.ToolCall>();
  readonly #exchange: Exchange;
  /** The latest reply of the agent and of each sub-agent, by the call that it works for. */
  readonly #places = new Map<Call | undefined, ReplyPlace>();
  readonly #parents = new WeakMap<llm.RunInfo, Call>();
  readonly #calls = new WeakMap<llm.ToolCall, Call>();
  #isReplying = false;
  #carried: string;

  constructor(
    transcript: Transcript,
    private readonly toolkit: llm.Toolkit,
    private readonly sink: Sink,
  ) {
    this.#exchange = transcript.latest!;
    this.#carried = JSON.stringify({ ...transcript.carried, unknownWrites: undefined });
  }

  /** @param parent The call of the sub-agent whose event it is. */
  read(event: llm.RunEvent, parent?: Call): void {
    if ("contentType" in event) {
      const isCall = event.type === "tool_call_start_chunk" && !parent;
      const role = isCall ? roleIn(this.toolkit, event.name) : undefined;
      return this.sink.show({
        type: "chunk",
        reply: this.#places.get(parent)!,
        chunk: event,
        role,
      });
    }
    if (event.type === "reply_restart")
      this.sink.show({ type: "restart", reply: this.#places.get(parent)! });
    if (event.type === "reply_start" || event.type === "reply_restart") {
      this.#places.set(parent, { id: crypto.randomUUID(), parent: parent?.id });
      this.#isReplying ||= !parent;
    } else if (event.type === "reply_end") this.#replyEnded(event.response, parent);
    else if ("toolCall" in event) {
      const call = this.#find(event.toolCall, parent);
      if (call) this.#readTool(event, call);
    }
  }

  callOf({ run, toolCall }: llm.ToolAttempt): Call | undefined {
    return run && this.#find(toolCall, this.#parents.get(run));
  }

  /** The entry of the text that did arrive of a reply that was stopped or has failed, if there is any. */
  unfinishedReply(response: llm.StreamResponse): ReplyEntry[] {
    const isOwn = this.#isReplying && !response.consumed;
    const parts = isOwn ? response.content.filter(({ type }) => type !== "tool_call") : [];
    if (parts.length === 0) return [];
    const { providerId, modelId } = response;
    const message = llm.messages.assistant(parts, { providerId, modelId });
    const { id } = this.#places.get(undefined)!;
    return [{ type: "reply", id, message, roles: [], finishReason: "interrupted" }];
  }

  pause(response: llm.StreamResponse): PauseEntry {
    const calls = [...this.#exchange.calls.values()].filter(({ output }) => !output);
    const approvals = response.pendingApprovals.map(({ id, args, toolCall }) => {
      // The calls of a response that was loaded are other objects than those that were recorded.
      const call =
        this.#calls.get(toolCall) ??
        calls.find(({ approval }) => approval?.id === id) ??
        calls.find(
          (each) => each.toolCall.id === toolCall.id && each.toolCall.args === toolCall.args,
        );
      return { id, args, call: call!.id };
    });
    return { type: "pause", checkpoint: checkpointOf(response), approvals };
  }

  #replyEnded(response: llm.Response, parent: Call | undefined): void {
    const { toolCalls, finishReason } = response;
    const reply: ReplyEntry = {
      type: "reply",
      ...this.#places.get(parent)!,
      message: response.messages.at(-1) as llm.AssistantMessage,
      roles: toolCalls.map(roleOf),
      finishReason,
    };
    // A sub-agent's replies are stored only to be shown.
    this.sink.record(
      parent ? { ...reply, message: { ...reply.message, rawMessage: null } } : reply,
    );
    for (const call of this.#exchange.callsOf(reply)) this.#calls.set(call.toolCall, call);
    if (parent) return;

    this.#isReplying = false;
    const { unknownWrites: _recordedOneByOne, ...carried } = carriedBy(response);
    const json = JSON.stringify(carried);
    if (json !== this.#carried) this.sink.record({ type: "carried", carried });
    this.#carried = json;
  }

  #readTool(event: Extract<llm.RunEvent, { toolCall: unknown }>, call: Call): void {
    if (event.type === "nested" && event.run.isSubAgent) {
      this.#parents.set(event.run, call);
      return this.read(event.event, call);
    }
    if (event.type === "tool_start") this.sink.show({ type: "start", call: call.id });
    else if (event.type === "tool_progress") {
      // As from a result, what class-transformer hides is left out.
      const { result } = new llm.ToolOutput({ ...call.toolCall, result: event.value }).toJSON();
      this.sink.show({ type: "progress", call: call.id, value: result });
    } else if (event.type === "tool_end" && !call.output)
      this.sink.record({ type: "output", call: call.id, output: toSavedOutput(event.output) });
    this.#readWrite(event, call);
  }

  /** Of a call that a tool makes by hand, only the writes are recorded: the rest is that tool's own business. */
  #readWrite(event: llm.RunEvent, call: Call): void {
    if (event.type === "nested") return this.#readWrite(event.event, call);
    if (event.type !== "tool_start" && event.type !== "tool_end") return;
    const { toolCall } = event;
    const role = roleOf(toolCall);
    const write = role !== "client" && writeOf(toolCall);
    if (!write) return;
    if (event.type === "tool_start") {
      if (role === "write") this.runningWrites.add(toolCall);
      return this.sink.record({ type: "write", call: call.id, name: toolCall.name, ...write });
    }
    this.runningWrites.delete(toolCall);
    if (isOutcomeUnknown(event.output)) return;
    const { idempotencyKey } = write;
    this.sink.record({ type: "outcome", idempotencyKey, succeeded: !event.output.error });
  }

  #find({ id }: llm.ToolCall, parent: Call | undefined): Call | undefined {
    const reply = this.#exchange.latestReply(parent?.id);
    return reply && this.#exchange.callsOf(reply).find(({ toolCall }) => toolCall.id === id);
  }
}
