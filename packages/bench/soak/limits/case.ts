import assert from "node:assert/strict";
import { llm } from "toolscope";
import type { Turn } from "../server/dialects.js";

/** Each case gets the mock server's origin, and throws unless the limit holds. */
export type Cases = Record<string, (origin: string) => Promise<void>>;

export function modelAt(baseUrl: string): llm.Model {
  llm.registerProvider("openai:completions", { scope: "mock/", baseUrl, maxRetries: 0 });
  return llm.model("mock/model");
}

/** Has the model answer this request, and each that follows it, with `turn`. */
export function replyWith(
  origin: string,
  turn: Turn,
  options: llm.RequestOptions = {},
): Promise<llm.Response> {
  return modelAt(`${origin}/echo`).call(JSON.stringify(turn), options);
}

/** The message is matched too, so that a refusal for some other reason does not pass. */
export function expectRefusal(
  work: Promise<unknown>,
  name: string,
  message: RegExp,
): Promise<void> {
  return assert.rejects(work, (error: Error) => {
    assert(error.name === name && message.test(error.message), `it threw ${String(error)}`);
    return true;
  });
}

/** A JSON object of exactly this many bytes. */
export const jsonOfSize = (bytes: number): string =>
  `{"value":"${"x".repeat(bytes - '{"value":""}'.length)}"}`;

/** A JSON object of exactly this many levels. */
export const jsonOfDepth = (levels: number): string =>
  `{"value":${"[".repeat(levels - 1)}${"]".repeat(levels - 1)}}`;

export const ANY_VALUE = { type: "object", properties: { value: {} } } as const;

export const PNG_START = "\x89PNG\r\n\x1a\n";
