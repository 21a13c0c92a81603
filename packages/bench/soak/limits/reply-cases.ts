import assert from "node:assert/strict";
import { llm } from "toolscope";
import { MIB } from "../check.js";
import { type Endless, endlessPath } from "../server/endless.js";
import {
  ANY_VALUE,
  type Cases,
  expectRefusal,
  jsonOfDepth,
  jsonOfSize,
  modelAt,
  replyWith,
} from "./case.js";

const format = llm.format(ANY_VALUE, { mode: "json" });

const event = (delta: object): string => `data: ${JSON.stringify({ choices: [{ delta }] })}\n\n`;
const says = (content: string): string => event({ content });
const argumentsDelta = (text: string, name?: string): string =>
  event({ tool_calls: [{ index: 0, function: { name, arguments: text } }] });

async function parsed(origin: string, text: string): Promise<unknown> {
  return (await replyWith(origin, { text }, { format })).parse();
}

type Read = (model: llm.Model) => Promise<unknown>;

const plain: Read = (model) => model.call("Go on.");
const streamed: Read = async (model) => (await model.stream("Go on.")).finish();
const asPartials: Read = async (model) => {
  const stream = await model.stream("Go on.", { format });
  for await (const partial of stream.structuredStream()) assert(Object.isFrozen(partial));
};

function refusedAsTooLarge(read: Read, endless: Endless): Cases[string] {
  return (origin) =>
    expectRefusal(
      read(modelAt(origin + endlessPath(endless))),
      "ResponseValidationError",
      /more than/,
    );
}

const listOf = (items: string): Endless => ({ start: says('{"value":['), unit: says(items) });

export const replyCases: Cases = {
  async "An answer over 16 MiB"(origin) {
    await parsed(origin, jsonOfSize(16 * MIB));
    await expectRefusal(parsed(origin, jsonOfSize(16 * MIB + 1)), "ParseError", /at most/);
  },
  async "An answer of over 64 levels"(origin) {
    await parsed(origin, jsonOfDepth(64));
    await expectRefusal(parsed(origin, jsonOfDepth(65)), "ParseError", /nested/);
  },
  "An answer of millions of levels": (origin) =>
    expectRefusal(parsed(origin, jsonOfDepth(7 * MIB)), "ParseError", /no valid JSON/),
  "An endless reply": refusedAsTooLarge(plain, { start: '{"choices":"', unit: "x" }),
  "An endless reply of two-byte text": refusedAsTooLarge(plain, { unit: `${"x".repeat(999)}€` }),
  "An endless error": refusedAsTooLarge(plain, { status: 500, unit: "x" }),
  "A gzip bomb": refusedAsTooLarge(plain, { encoding: "gzip", unit: " " }),
  "A Brotli bomb": refusedAsTooLarge(plain, { encoding: "br", unit: " " }),
  "A gzip bomb in a stream": refusedAsTooLarge(streamed, { encoding: "gzip", unit: says("word") }),
  "An endless SSE line": refusedAsTooLarge(streamed, { start: "data: ", unit: "x" }),
  "An endless SSE event of short lines": refusedAsTooLarge(streamed, { unit: "data: x\n" }),
  "An endless stream of lines that are not SSE": refusedAsTooLarge(streamed, { unit: "x\n" }),
  "An endless stream of empty events": refusedAsTooLarge(streamed, { unit: event({}) }),
  "An endless stream of text": refusedAsTooLarge(streamed, { unit: says("word") }),
  "An endless stream of arguments": refusedAsTooLarge(streamed, {
    start: argumentsDelta('{"value":"', "probe"),
    unit: argumentsDelta("word"),
  }),
  "An endless list in structuredStream, an item a delta": refusedAsTooLarge(
    asPartials,
    listOf("1,"),
  ),
  "An endless list in structuredStream, in large deltas": refusedAsTooLarge(
    asPartials,
    listOf('{"a":1},'.repeat(100)),
  ),
};
