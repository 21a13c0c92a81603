import { checkRequest, checkStrict } from "../chat-server";
import { argsText, pieces, refuseUnless, type State, type Turn, type Vendor } from "./dialect";

function chatMessage({ thought, text, calls = [], stop }: Turn, state: State) {
  const tool_calls = calls.map(([name, args]) => ({
    id: `functions.${name}:${state.nextId()}`,
    type: "function",
    function: { name, arguments: argsText(args) },
  }));
  if (thought && tool_calls[0]) state.signatures.set(tool_calls[0].id, thought);
  const finish_reason =
    stop === "max_tokens"
      ? "length"
      : stop
        ? "content_filter"
        : calls.length > 0
          ? "tool_calls"
          : "stop";
  return {
    message: { role: "assistant", content: text ?? null, reasoning_content: thought, tool_calls },
    finish_reason,
  };
}
const CHAT_USAGE = {
  prompt_tokens: 10,
  completion_tokens: 5,
  total_tokens: 15,
  prompt_tokens_details: { cached_tokens: 4 },
};

export const chat: Vendor = {
  read(body, { signatures }) {
    checkRequest(body);
    for (const { tool_calls: calls = [], reasoning_content } of body.messages) {
      refuseUnless(
        calls.every(({ id }: any) => id.length <= 40),
        "a call's id is too long",
      );
      refuseUnless(
        reasoning_content === signatures.get(calls[0]?.id),
        "reasoning_content is missing or foreign",
      );
    }
    const calls = body.messages.findLast(({ role }: any) => role === "assistant")?.tool_calls ?? [];
    return {
      tools: (body.tools ?? []).map(({ function: { name, strict, parameters } }: any) => ({
        name,
        strict: !!strict,
        schema: parameters,
      })),
      results: calls.map(
        ({ id }: any) =>
          body.messages.findLast((message: any) => message.tool_call_id === id).content,
      ),
    };
  },
  whole: (turn, state) => ({ choices: [chatMessage(turn, state)], usage: CHAT_USAGE }),
  events(turn, state) {
    const { message, finish_reason } = chatMessage(turn, state);
    const deltas = [
      ...pieces(turn.thought).map((reasoning_content) => ({ reasoning_content })),
      ...pieces(turn.text).map((content) => ({ content })),
      ...message.tool_calls.flatMap(({ id, function: call }, index) => [
        { tool_calls: [{ index, id, function: { name: call.name, arguments: "" } }] },
        ...pieces(call.arguments).map((piece) => ({
          tool_calls: [{ index, function: { arguments: piece } }],
        })),
      ]),
    ];
    return [
      ...deltas.map((delta) => ({ choices: [{ delta }] })),
      { choices: [{ delta: {}, finish_reason }], usage: CHAT_USAGE },
    ];
  },
};

function response({ thought, text, calls = [], stop }: Turn, state: State) {
  const reasoning = {
    type: "reasoning",
    id: `rs_${state.nextId()}`,
    summary: [{ type: "summary_text", text: thought }],
    encrypted_content: state.sign(),
  };
  const items = calls.map(([name, args]) => ({
    type: "function_call",
    id: `fc_${state.nextId()}`,
    call_id: `call_${state.nextId()}`,
    name,
    arguments: argsText(args),
  }));
  if (thought && items[0]) state.signatures.set(items[0].id, reasoning.encrypted_content);
  const content = [
    stop === "refusal"
      ? { type: "refusal", refusal: text }
      : { type: "output_text", text, annotations: [] },
  ];
  return {
    status: stop === "max_tokens" ? "incomplete" : "completed",
    incomplete_details: stop === "max_tokens" ? { reason: "max_output_tokens" } : null,
    output: [
      ...(thought ? [reasoning] : []),
      ...(text
        ? [{ type: "message", id: `msg_${state.nextId()}`, role: "assistant", content }]
        : []),
      ...items,
    ] as any[],
    usage: { input_tokens: 10, output_tokens: 5, input_tokens_details: { cached_tokens: 4 } },
  };
}

export const responses: Vendor = {
  read({ input, tools = [], store }, { signatures }) {
    const functions = tools.filter(({ type }: any) => type === "function");
    for (const { strict, parameters } of functions) if (strict !== false) checkStrict(parameters);
    const calls = input.filter(({ type }: any) => type === "function_call");
    const outputs = input.filter(({ type }: any) => type === "function_call_output");
    const ids = (items: any[]) => items.map(({ call_id }) => call_id as string).sort();
    refuseUnless(
      String(ids(calls)) === String(ids(outputs)) && new Set(ids(calls)).size === calls.length,
      "calls and outputs do not pair up",
    );
    for (const { id, call_id, arguments: args } of calls) {
      JSON.parse(args);
      refuseUnless(call_id.length <= 64, "a call's id is too long");
      const signature = signatures.get(id);
      refuseUnless(
        !signature || input.some((item: any) => item.encrypted_content === signature),
        "a call lacks its reasoning item",
      );
    }
    refuseUnless(
      store !== false ||
        input.every((item: any) => item.type !== "reasoning" || item.encrypted_content),
      "a reasoning item was not found",
    );
    const last = input
      .slice(input.findLastIndex(({ type }: any) => type === "function_call"))
      .filter((item: any) => outputs.includes(item));
    return {
      tools: functions.map(({ name, strict, parameters }: any) => ({
        name,
        strict,
        schema: parameters,
      })),
      results: calls.flatMap(({ call_id }: any) =>
        last
          .filter((item: any) => item.call_id === call_id)
          .map(({ output }: any) => output[0]?.text ?? output),
      ),
    };
  },
  whole: response,
  events(turn, state) {
    const whole = response(turn, state);
    const events = whole.output.flatMap((item, output_index) => {
      const [kind, text] =
        item.type === "reasoning"
          ? ["reasoning_summary_text", turn.thought]
          : item.type === "message"
            ? [item.content[0].type, turn.text]
            : ["function_call_arguments", item.arguments];
      return [
        {
          type: "response.output_item.added",
          output_index,
          item: { ...item, encrypted_content: undefined, content: [], arguments: "" },
        },
        ...pieces(text).map((delta) => ({ type: `response.${kind}.delta`, output_index, delta })),
        { type: "response.output_item.done", output_index, item },
      ];
    });
    return [...events, { type: `response.${whole.status}`, response: whole }];
  },
};
