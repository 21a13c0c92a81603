// Replies made of tool calls alone, written as text so that their order, numbers and ending can be anything.
import type { Exchange, MODELS } from "./index";

export type Protocol = keyof typeof MODELS;

export interface WireCall {
  index: number;
  id: string;
  name: string;
  /** JSON, or "" for none. */
  args: string;
}

/** A call's start, a piece of its arguments, or its end. */
export type Fragment =
  { call: WireCall; piece: string } | { call: WireCall; mark: "start" | "stop" };

/** Each protocol's word for a normal end and for the token limit. */
export const ENDINGS = {
  chat: { normal: "tool_calls", limit: "length" },
  responses: { normal: "completed", limit: "incomplete" },
  anthropic: { normal: "tool_use", limit: "max_tokens" },
  google: { normal: "STOP", limit: "MAX_TOKENS" },
};

/** Stands for JSON text that is sent as it is. */
export const verbatim = (json: string) => `<<${Buffer.from(json || "{}").toString("hex")}>>`;

export const toWire = (value: unknown) =>
  JSON.stringify(value).replace(/"<<(\w+)>>"/g, (_all, hex) => Buffer.from(hex, "hex").toString());

export const eventsToWire = (events: unknown[]) =>
  events.map((event) => `data: ${toWire(event)}\n\n`).join("");

const chatCall = ({ id, name }: WireCall, args: string) => ({
  id,
  function: { name, arguments: args },
});
const item = ({ id, name }: WireCall, args: string) => ({
  type: "function_call",
  id: `fc_${id}`,
  call_id: id,
  name,
  arguments: args,
});
const block = ({ id, name }: WireCall, args: string) => ({
  type: "tool_use",
  id,
  name,
  input: verbatim(args),
});
const candidate = (calls: WireCall[], finishReason?: string) => ({
  candidates: [
    {
      finishReason,
      content: {
        parts: calls.map(({ id, name, args }) => ({
          functionCall: { id, name, args: verbatim(args) },
          thoughtSignature: "skip_thought_signature_validator",
        })),
      },
    },
  ],
});

function wholeReply(protocol: Protocol, calls: WireCall[], ending: string) {
  const each = (write: (call: WireCall, args: string) => object) =>
    calls.map((call) => write(call, call.args));
  return {
    chat: { choices: [{ message: { tool_calls: each(chatCall) }, finish_reason: ending }] },
    responses: { status: ending, output: each(item) },
    anthropic: { content: each(block), stop_reason: ending },
    google: candidate(calls, ending),
  }[protocol];
}

function eventsOf(protocol: Protocol, fragment: Fragment): object[] {
  const { call } = fragment;
  const { index } = call;
  const chat = (fields: object) => [
    { choices: [{ delta: { tool_calls: [{ index, ...fields }] } }] },
  ];
  if ("piece" in fragment) {
    const { piece } = fragment;
    return {
      chat: chat({ function: { arguments: piece } }),
      responses: [
        { type: "response.function_call_arguments.delta", output_index: index, delta: piece },
      ],
      anthropic: [
        {
          type: "content_block_delta",
          index,
          delta: { type: "input_json_delta", partial_json: piece },
        },
      ],
      google: [],
    }[protocol];
  }
  return fragment.mark === "start"
    ? {
        chat: chat(chatCall(call, "")),
        responses: [
          { type: "response.output_item.added", output_index: index, item: item(call, "") },
        ],
        anthropic: [{ type: "content_block_start", index, content_block: block(call, "") }],
        google: [],
      }[protocol]
    : {
        chat: [],
        responses: [
          { type: "response.output_item.done", output_index: index, item: item(call, call.args) },
        ],
        anthropic: [{ type: "content_block_stop", index }],
        google: [candidate([call])],
      }[protocol];
}

export function fragmentsOf(call: WireCall, pieces = [call.args]): Fragment[] {
  return [
    { call, mark: "start" },
    ...pieces.map((piece) => ({ call, piece })),
    { call, mark: "stop" },
  ];
}

/**
 * A step that sends these fragments or, to a request that is not streamed, the calls that they finish.
 * @param ending With null, a stream just stops.
 */
export function sending(
  protocol: Protocol,
  fragments: Fragment[],
  ending: string | null = ENDINGS[protocol].normal,
) {
  const finished = fragments.flatMap((each) =>
    "mark" in each && each.mark === "stop" ? each.call : [],
  );
  const whole = wholeReply(protocol, finished, ending ?? "");
  const last = {
    chat: [{ choices: [{ delta: {}, finish_reason: ending }] }],
    responses: [
      { type: `response.${ending === "incomplete" ? ending : "completed"}`, response: whole },
    ],
    anthropic: [
      { type: "message_delta", delta: { stop_reason: ending } },
      { type: "message_stop" },
    ],
    google: [candidate([], ending!)],
  }[protocol];
  const events = [
    ...fragments.flatMap((each) => eventsOf(protocol, each)),
    ...(ending ? last : []),
  ];
  return ({ body, url, reply }: Exchange) =>
    void reply.end(body.stream || url.includes("alt=sse") ? eventsToWire(events) : toWire(whole));
}

/** A step that sends these calls one after another. */
export function calling(
  protocol: Protocol,
  calls: [id: string, name: string, args: string][],
  ending?: string,
) {
  const fragments = calls.flatMap(([id, name, args], index) =>
    fragmentsOf({ index, id, name, args }),
  );
  return sending(protocol, fragments, ending);
}
