import { LIMIT_NAMES } from "../execution/limits";
import { FinishReason } from "../messages/chunks";
import { NO_USAGE } from "../messages/usage";
import type { JsonSchema } from "../schema/json-schema";

const TEXT: JsonSchema = { type: "string" };
const COUNT: JsonSchema = { type: "number", minimum: 0 };

function object(
  required: Record<string, JsonSchema>,
  optional: Record<string, JsonSchema> = {},
): JsonSchema {
  return {
    type: "object",
    properties: { ...required, ...optional },
    required: Object.keys(required),
  };
}

const list = (items: JsonSchema): JsonSchema => ({ type: "array", items });
const orNull = (schema: JsonSchema): JsonSchema => ({ anyOf: [schema, { type: "null" }] });
const each = (names: readonly string[], schema: JsonSchema): JsonSchema =>
  object(Object.fromEntries(names.map((name) => [name, schema])));
const tagged = (type: string): Record<string, JsonSchema> => ({ type: { const: type } });

const USAGE = each(Object.keys(NO_USAGE), COUNT);
const MODEL = object({ id: TEXT, params: { type: "object" } });
const METERED = object({
  modelId: TEXT,
  at: COUNT,
  inputTokens: COUNT,
  outputTokens: COUNT,
  cacheReadTokens: COUNT,
  cacheWriteTokens: COUNT,
  webSearches: COUNT,
});
const LATER_LIMITS = ["maxDepth", "maxCostUsd", "maxInputTokens"];
const TEXT_PART = object({ ...tagged("text"), text: TEXT }, { commentary: { const: true } });
const TOOL_CALL = object(
  { ...tagged("tool_call"), id: TEXT, name: TEXT, args: TEXT },
  { cutOff: { const: true } },
);
const TOOL_OUTPUT = object(
  {
    ...tagged("tool_output"),
    id: TEXT,
    name: TEXT,
    result: {},
    error: orNull(object({ kind: TEXT }, { started: { type: "boolean" } })),
  },
  { modelText: TEXT },
);
// The message builders check a source's own fields.
const MEDIA = object({
  type: { enum: ["image", "audio", "document"] },
  source: { type: "object" },
});

/** The current version of the saved form. */
export const SAVED_SCHEMA: JsonSchema = object(
  {
    model: MODEL,
    messages: {
      ...list({
        anyOf: [
          object({ role: { const: "system" }, content: TEXT_PART }),
          object({
            role: { const: "user" },
            content: list({ anyOf: [TEXT_PART, TOOL_OUTPUT, MEDIA] }),
          }),
          object({
            role: { const: "assistant" },
            content: list({
              anyOf: [TEXT_PART, TOOL_CALL, object({ ...tagged("thought"), thought: TEXT })],
            }),
            providerId: orNull(TEXT),
            modelId: orNull(TEXT),
          }),
        ],
      }),
      minItems: 2,
    },
    reply: object({
      id: TEXT,
      providerId: TEXT,
      modelId: TEXT,
      finishReason: { enum: [...Object.values(FinishReason), null] },
      usage: orNull(USAGE),
    }),
    tools: list(object({ name: TEXT, schema: TEXT })),
    hasAuthorize: { type: "boolean" },
    middlewareCount: COUNT,
    hasHost: { type: "boolean" },
    calls: list(
      object(
        {},
        {
          decision: object({ approved: { type: "boolean" }, call: TEXT }, { reason: TEXT }),
          shown: object({ call: TEXT, args: TEXT }),
          output: TOOL_OUTPUT,
          innerWrites: list(TEXT),
          subAgent: { $ref: "#" },
        },
      ),
    ),
    copyId: TEXT,
    unknownWrites: list(object({ intent: TEXT, idempotencyKey: TEXT })),
    toolRounds: COUNT,
    totalUsage: USAGE,
    limits: {
      ...each(LIMIT_NAMES, orNull(COUNT)),
      required: LIMIT_NAMES.filter((name) => !LATER_LIMITS.includes(name)),
    },
  },
  {
    timeoutMs: COUNT,
    charges: list({ anyOf: [COUNT, METERED] }),
    prices: { type: "object" },
    summarizeWith: MODEL,
    // What does not fit in it is ignored where it is used.
    shortening: { type: "object" },
    asked: list(TEXT),
    formattingMode: { enum: ["strict", "tool", "json", "parser"] },
    toolChoice: {
      anyOf: [{ type: "string", enum: ["auto", "none", "required"] }, object({ name: TEXT })],
    },
  },
);
