import { sleep } from "../conversation/retry";
import {
  AbortError,
  checkOptions,
  type OptionRules,
  optionRules,
  TimeoutError,
  untilAborted,
} from "../errors";
import { FinishReason } from "../messages/chunks";
import { ANSWER_TOOL } from "../messages/content";
import type { Emit, ProviderRequest } from "../providers/provider";
import { PartWriter } from "../providers/shared/part-writer";
import { toJson } from "../schema/to-json";

/** A call that a scripted model proposes. It is checked like a real one. */
export interface ScriptedCall {
  name: string;
  /** A string is sent as it is, so it can be broken JSON. */
  args?: object | string;
  id?: string;
}

/** One reply of a scripted model. */
export interface Turn {
  /** A list gives a stream's exact deltas. */
  text?: string | readonly string[];

  thought?: string;
  toolCalls?: readonly ScriptedCall[];
  /** A structured answer, which is sent as the call's format asks. It is validated like a real one. */
  answer?: unknown;
  finishReason?: FinishReason;
  usage?: { inputTokens?: number; outputTokens?: number };
  /** How long to wait before replying. The request's `signal` and `timeoutMs` apply. */
  delayMs?: number;
  /** Thrown once the rest has been sent, as when a stream breaks. */
  error?: Error;
}

const TURN_RULES: OptionRules = {
  text: [
    "a string or a list of deltas",
    (text) => [text].flat().every((each) => typeof each === "string"),
  ],
  thought: optionRules.string,
  toolCalls: optionRules.list,
  answer: optionRules.anything,
  finishReason: optionRules.oneOf(Object.values(FinishReason)),
  usage: optionRules.record,
  delayMs: optionRules.number(0),
  error: optionRules.record,
};
const USAGE_RULES = { inputTokens: optionRules.number(0), outputTokens: optionRules.number(0) };
const CALL_RULES = { name: optionRules.string, args: optionRules.anything, id: optionRules.string };

/** Emits a turn as a provider would. */
export async function play(turn: Turn, request: ProviderRequest, emit: Emit): Promise<void> {
  checkOptions("A scripted turn", turn, TURN_RULES);
  const { text = "", thought = "", toolCalls = [], answer, usage, delayMs, error } = turn;
  checkOptions("A scripted turn's usage", usage ?? {}, USAGE_RULES);
  const { format, signal, timeoutMs = Infinity } = request;
  if (delayMs) {
    await sleep(Math.min(delayMs, timeoutMs), signal);
    if (delayMs > timeoutMs)
      throw new TimeoutError(`The scripted model did not answer within ${timeoutMs} ms.`, {
        provider: request.providerId,
      });
  }

  const writer = new PartWriter(emit);
  async function send(
    kind: "text" | "thought" | "args",
    whole: string | readonly string[],
  ): Promise<void> {
    for (const delta of typeof whole !== "string"
      ? whole
      : request.stream
        ? (whole.match(/.{1,8}/gsu) ?? [])
        : [whole]) {
      if (signal?.aborted) throw new AbortError(signal);
      writer[kind](delta);
      // Gives readers their turn, as a network does.
      await untilAborted(writer.takeBackPressure() ?? Promise.resolve(), signal, () => undefined);
    }
  }

  if (request.stream && Object.keys(turn).some((key) => key !== "error" && key !== "delayMs"))
    writer.emit({ type: "stream_open_chunk" });
  await send("thought", thought);
  await send("text", text);
  if (answer !== undefined) {
    const isText = format?.mode === "parser" && typeof answer === "string";
    const json = isText ? answer : toJson(format?.isWrapped ? { output: answer } : answer);
    if (format?.mode === "tool") writer.call("", ANSWER_TOOL);
    await send(format?.mode === "tool" ? "args" : "text", json);
  }
  for (const toolCall of toolCalls) {
    checkOptions("A scripted tool call", toolCall, CALL_RULES);
    const { name, args = {}, id } = toolCall;
    writer.call(id, name);
    await send("args", typeof args === "string" ? args : toJson(args));
  }
  if (error) {
    // A retry takes back what has come, so readers get to see it first.
    // This is Node's own timer, which a test's fake ones leave alone.
    if (request.stream) await process.getBuiltinModule("node:timers/promises").setImmediate();
    throw error;
  }
  const counts = { input: usage?.inputTokens, output: usage?.outputTokens, raw: null };
  writer.finish(turn.finishReason, counts, null);
}
