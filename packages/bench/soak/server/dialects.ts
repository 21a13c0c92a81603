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

const responses: Dialect = {
  whole: (turn) => responsesReply(turn),
  events(turn) {
    const response = responsesReply(turn);
    const events = response.output.flatMap((item, output_index) => {
      const [kind, text] =
        "arguments" in item
          ? ["function_call_arguments", item.arguments]
          : ["output_text", turn.text];
      return [
        {
          type: "response.output_item.added",
          output_index,
          item: { ...item, content: [], arguments: "" },
        },
        ...pieces(text).map((delta) => ({ type: `response.${kind}.delta`, output_index, delta })),
        { type: "response.output_item.done", output_index, item },
      ];
    });
    return [...events, { type: "response.completed", response }];
  },
};

function responsesReply(turn: Turn): {
  status: string;
  output: ({ type: string; arguments: string } | { type: string; content: object[] })[];
  usage: object;
} {
  const message = {
    type: "message",
    role: "assistant",
    content: [{ type: "output_text", text: turn.text }],
  };
  const calls = chatCalls(turn).map(({ id, function: call }) => ({
    type: "function_call",
    call_id: id,
    ...call,
  }));
  return {
    status: "completed",
    output: [message, ...calls],
    usage: { input_tokens: 10, output_tokens: 5 },
  };
}

const BY_PATH = Object.entries({
  "/messages": anthropic,
  "/models/": google,
  "/responses": responses,
});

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
  const dialect = BY_PATH.find(([path]) => url.includes(path))?.[1] ?? chat;
  return isStream
    ? dialect.events(turn, state).map((event) => `data: ${JSON.stringify(event)}\n\n`)
    : [JSON.stringify(dialect.whole(turn, state))];
}
