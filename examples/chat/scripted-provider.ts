import { setTimeout as sleep } from "node:timers/promises";
import type { llm } from "toolscope";
import { replyTo } from "./script";

const MS_PER_WORD = 40;

/** Plays the script at a model's pace. It goes by the request alone, so a restart loses nothing. */
export const scriptedProvider: llm.Provider = {
  id: "scripted",
  async send({ messages, signal }, emit) {
    const parts = messages.flatMap((message) => (message.role === "user" ? message.content : []));
    const question = parts.findLast((part) => part.type === "text");
    const since = question ? parts.slice(parts.lastIndexOf(question)) : [];
    const outputs = since.filter((part) => part.type === "tool_output");
    const { text, call } = replyTo(question?.text ?? "", outputs);

    if (text) {
      await emit({ type: "text_start_chunk" });
      for (const delta of text.split(/(?= )/)) {
        await sleep(MS_PER_WORD, undefined, { signal });
        await emit({ type: "text_chunk", delta });
      }
      await emit({ type: "text_end_chunk" });
    }
    if (call) {
      await emit({ type: "tool_call_start_chunk", id: crypto.randomUUID(), name: call.name });
      await emit({ type: "tool_call_chunk", delta: JSON.stringify(call.args) });
      await emit({ type: "tool_call_end_chunk" });
    }
  },
};
