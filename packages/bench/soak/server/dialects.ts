import { anthropic } from "../../../../test/support/vendors/anthropic.js";
import {
  argsText,
  pieces,
  type State,
  type Turn,
  type Vendor,
} from "../../../../test/support/vendors/dialect.js";
import { google } from "../../../../test/support/vendors/google.js";

export type { Turn };
type Dialect = Pick<Vendor, "whole" | "events">;

let lastId = 0;
// One signature for all, so that the server remembers nothing about a loop.
const state: State = { signatures: new Map(), sign: () => "signature", nextId: () => ++lastId };

// The tests' two OpenAI dialects load only under Jest.
const chat: Dialect = {
  whole: (turn) =>
    chatReply(turn, { message: { content: turn.text, tool_calls: chatCalls(turn) } }),
  events(turn) {
    const deltas = [
      ...pieces(turn.text).map((content) => ({ content })),
      ...chatCalls(turn).flatMap(({ index, id, function: { name, arguments: args } }) => [
        { tool_calls: [{ index, id, function: { name, arguments: "" } }] },
        ...pieces(args).map((piece) => ({
          tool_calls: [{ index, function: { arguments: piece } }],
        })),
      ]),
    ];
    return [...deltas.map((delta) => ({ choices: [{ delta }] })), chatReply(turn, { delta: {} })];
  },
};

interface ChatCall {
  index: number;
  id: string;
  function: { name: string; arguments: string };
}

function chatCalls({ calls = [] }: Turn): ChatCall[] {
  return calls.map(([name, args], index) => ({
    index,
    id: `call_${state.nextId()}`,
    function: { name, arguments: argsText(args) },
  }));
}

function chatReply({ calls }: Turn, choice: object): object {
  return {
    choices: [{ ...choice, finish_reason: calls ? "tool_calls" : "stop" }],
    usage: { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 },
  };
}

/** The body of a reply to this URL, in the pieces that a stream would send. */
export function encode(url: string, turn: Turn, isStream: boolean): string[] {
  const dialect = url.includes("/messages") ? anthropic : url.includes("/models/") ? google : chat;
  return isStream
    ? dialect.events(turn, state).map((event) => `data: ${JSON.stringify(event)}\n\n`)
    : [JSON.stringify(dialect.whole(turn, state))];
}
