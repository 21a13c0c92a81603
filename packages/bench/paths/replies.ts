interface Call {
  readonly id: string;
  readonly name: string;
  readonly args: object;
}

/** The body of a reply in the URL's protocol: the calls or, if there are none, the answer. */
export function replyTo(
  url: string,
  isStreamed: boolean,
  calls: readonly Call[],
  text: string,
): string {
  const or = (parts: object[], answer: object): object[] => (parts.length > 0 ? parts : [answer]);
  if (url.endsWith("/responses")) {
    const items = calls.map(({ id, name, args }) => ({
      type: "function_call",
      call_id: id,
      name,
      arguments: JSON.stringify(args),
    }));
    return JSON.stringify({
      status: "completed",
      output: or(items, {
        type: "message",
        role: "assistant",
        content: [{ type: "output_text", text }],
      }),
    });
  }
  if (url.endsWith("/messages")) {
    const blocks = calls.map(({ id, name, args }) => ({ type: "tool_use", id, name, input: args }));
    return JSON.stringify({
      type: "message",
      role: "assistant",
      content: or(blocks, { type: "text", text }),
      stop_reason: calls.length > 0 ? "tool_use" : "end_turn",
    });
  }
  if (url.endsWith("generateContent")) {
    const parts = or(
      calls.map((functionCall) => ({ functionCall })),
      { text },
    );
    return JSON.stringify({
      candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }],
    });
  }
  return (isStreamed ? chatEvents : chatReply)(calls, calls.length > 0 ? "" : text);
}

function chatReply(calls: readonly Call[], content: string): string {
  const toolCalls = calls.map(({ id, name, args }) => ({
    id,
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  }));
  return JSON.stringify({
    choices: [
      { message: { role: "assistant", content, tool_calls: toolCalls }, finish_reason: "stop" },
    ],
  });
}

function chatEvents(calls: readonly Call[], content: string): string {
  const fragments = calls.flatMap(({ id, name, args }, index) => [
    { index, id, type: "function", function: { name, arguments: "" } },
    ...JSON.stringify(args)
      .match(/.{1,20}/g)!
      .map((piece) => ({ index, function: { arguments: piece } })),
  ]);
  const choices = [
    { delta: { content } },
    ...fragments.map((fragment) => ({ delta: { tool_calls: [fragment] } })),
    { delta: {}, finish_reason: "stop" },
  ];
  return `${choices.map((choice) => `data: ${JSON.stringify({ choices: [choice] })}\n\n`).join("")}data: [DONE]\n\n`;
}
