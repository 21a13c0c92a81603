import { eachNode, pieces, refuseUnless, type State, type Turn, type Vendor } from "./dialect";

const USAGE = {
  promptTokenCount: 10,
  cachedContentTokenCount: 4,
  candidatesTokenCount: 3,
  thoughtsTokenCount: 2,
};

function partsOf(
  { thought, text, calls = [] }: Turn,
  state: State,
  split: (text?: string) => string[],
) {
  const signature = state.sign();
  state.signatures.set(signature, signature);
  return [
    ...split(thought).map((piece) => ({ text: piece, thought: true })),
    ...split(text).map((piece) => ({ text: piece })),
    ...calls.map(([name, args], index) => ({
      functionCall: { name, args },
      thoughtSignature: index === 0 ? signature : undefined,
    })),
  ];
}

const chunk = (parts: object[], { stop }: Turn, isLast: boolean) => ({
  candidates: [
    {
      content: { role: "model", parts },
      finishReason: !isLast
        ? undefined
        : stop === "max_tokens"
          ? "MAX_TOKENS"
          : stop
            ? "SAFETY"
            : "STOP",
    },
  ],
  usageMetadata: USAGE,
});

export const google: Vendor = {
  read({ contents, tools = [], toolConfig }, { signatures }) {
    const declarations = tools.flatMap((tool: any) => tool.functionDeclarations ?? []);
    for (const { parametersJsonSchema } of declarations) {
      eachNode(parametersJsonSchema, (node) => {
        refuseUnless(
          !("const" in node || "propertyNames" in node) && (node.type !== "array" || node.items),
          "a schema is outside the subset",
        );
        refuseUnless(!node.$ref || Object.keys(node).length === 1, "a $ref has siblings");
      });
    }
    let open: any[] = [];
    let results: string[] = [];
    for (const { role, parts } of [...contents, { parts: [{}] }]) {
      refuseUnless(parts.length > 0, "a turn is empty");
      const answers = parts.flatMap((part: any) => part.functionResponse ?? []);
      refuseUnless(
        String(answers.map(({ name }: any) => name)) ===
          String(open.map((part) => part.functionCall.name)),
        "responses do not match the calls",
      );
      if (answers.length > 0)
        results = answers.map(({ response }: any) => response.output ?? response.error);
      open = role === "model" ? parts.filter((part: any) => part.functionCall) : [];
      const signature = open[0]?.thoughtSignature;
      refuseUnless(
        open.length === 0 ||
          signatures.has(signature) ||
          signature === "skip_thought_signature_validator",
        "a call lacks its thought signature",
      );
    }
    const strict = toolConfig?.functionCallingConfig.mode === "VALIDATED";
    return {
      tools: declarations.map(({ name, parametersJsonSchema }: any) => ({
        name,
        strict,
        schema: parametersJsonSchema,
      })),
      results,
    };
  },
  whole: (turn, state) =>
    chunk(
      partsOf(turn, state, (text) => (text ? [text] : [])),
      turn,
      true,
    ),
  events: (turn, state) => [
    ...partsOf(turn, state, pieces).map((part) => chunk([part], turn, false)),
    chunk([{ text: "" }], turn, true),
  ],
};
