import {
  argsText,
  eachNode,
  pieces,
  refuseUnless,
  type State,
  type Turn,
  type Vendor,
} from "./dialect";

const STRICT_KEYWORDS =
  /^(type|title|description|enum|const|default|format|minItems|properties|required|additionalProperties|items|anyOf|\$ref|\$defs)$/;

function message({ thought, text, calls = [], stop }: Turn, state: State) {
  const signature = state.sign();
  const uses = calls.map(([name, input]) => ({
    type: "tool_use",
    id: `toolu_${state.nextId()}`,
    name,
    input,
  }));
  if (thought && uses[0]) state.signatures.set(uses[0].id, signature);
  const thinking = thought
    ? [
        { type: "thinking", thinking: thought, signature },
        { type: "redacted_thinking", data: signature },
      ]
    : [];
  return {
    content: [...thinking, ...(text ? [{ type: "text", text }] : []), ...uses] as any[],
    stop_reason: stop ?? (uses.length > 0 ? "tool_use" : "end_turn"),
    usage: { input_tokens: 6, cache_read_input_tokens: 4, output_tokens: 5 },
  };
}

function checkStrictTools(tools: any[]) {
  const counts = { optional: 0, unions: 0 };
  for (const { input_schema } of tools) {
    refuseUnless(
      !JSON.stringify(input_schema.$defs ?? {}).includes("$ref"),
      "a strict schema is recursive",
    );
    eachNode(input_schema, (node) => {
      refuseUnless(
        Object.keys(node).every((keyword) => STRICT_KEYWORDS.test(keyword)) &&
          (node.minItems ?? 0) <= 1,
        "a strict schema has an unsupported keyword",
      );
      refuseUnless(
        node.type !== "object" || node.additionalProperties === false,
        "a strict object is open",
      );
      for (const [key, property] of Object.entries<any>(node.properties ?? {})) {
        if (!node.required?.includes(key)) counts.optional++;
        if (property.anyOf || Array.isArray(property.type)) counts.unions++;
      }
    });
  }
  refuseUnless(
    tools.length <= 20 && counts.optional <= 24 && counts.unions <= 16,
    "the strict budget is exceeded",
  );
}

export const anthropic: Vendor = {
  read(body, { signatures }) {
    const functions = (body.tools ?? []).filter((tool: any) => tool.input_schema);
    checkStrictTools(functions.filter(({ strict }: any) => strict));
    refuseUnless(
      body.max_tokens > (body.thinking?.budget_tokens ?? 0),
      "max_tokens is missing or too low",
    );
    refuseUnless(
      JSON.stringify(body).split('"cache_control"').length <= 5,
      "there are over four cache marks",
    );

    const seen = new Set<string>();
    let open: string[] = [];
    let results: string[] = [];
    for (const { role, content } of body.messages) {
      refuseUnless(
        content.length > 0 &&
          content.every((block: any) => block.type !== "text" || block.text.trim()),
        "a message or block is empty",
      );
      if (role === "user") {
        const leading = content.slice(0, open.length);
        results = open
          .map((id) => leading.find((block: any) => block.tool_use_id === id)?.content)
          .map((result) => result?.[0]?.text ?? result);
        refuseUnless(
          !results.includes(undefined!) &&
            content.filter(({ type }: any) => type === "tool_result").length === open.length,
          "results are unpaired, or not first",
        );
      }
      open = content.filter(({ type }: any) => type === "tool_use").map(({ id }: any) => id);
      for (const id of open)
        refuseUnless(
          /^[\w-]+$/.test(id) && seen.size < seen.add(id).size,
          "a call's id is invalid or repeated",
        );
      const signature = signatures.get(open[0]!);
      refuseUnless(
        !signature || (content[0].signature === signature && content[1].data === signature),
        "thinking blocks were altered",
      );
      refuseUnless(
        content.every((block: any) => block.type !== "thinking" || block.signature),
        "a thinking block is unsigned",
      );
    }
    refuseUnless(open.length === 0, "a call has no result");
    return {
      tools: functions.map(({ name, strict, input_schema }: any) => ({
        name,
        strict: !!strict,
        schema: input_schema,
      })),
      results,
    };
  },
  whole: message,
  events(turn, state) {
    const { content, stop_reason, usage } = message(turn, state);
    const blocks = content.flatMap((block, index) => {
      const [start, deltas] =
        block.type === "text"
          ? [{ text: "" }, pieces(block.text).map((text) => ({ type: "text_delta", text }))]
          : block.type === "thinking"
            ? [
                { thinking: "", signature: "" },
                [
                  ...pieces(block.thinking).map((thinking) => ({
                    type: "thinking_delta",
                    thinking,
                  })),
                  { type: "signature_delta", signature: block.signature },
                ],
              ]
            : block.type === "tool_use"
              ? [
                  { input: {} },
                  pieces(argsText(block.input)).map((partial_json) => ({
                    type: "input_json_delta",
                    partial_json,
                  })),
                ]
              : [{}, []];
      return [
        { type: "content_block_start", index, content_block: { ...block, ...start } },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ];
    });
    return [
      {
        type: "message_start",
        message: { content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } },
      },
      { type: "ping" },
      ...blocks,
      {
        type: "message_delta",
        delta: { stop_reason },
        usage: { output_tokens: 5, input_tokens: null },
      },
      { type: "message_stop" },
    ];
  },
};
