import { BadRequestError, ContextLengthError } from "../errors";
import { type Format, inMode, partsOf } from "../formats/format";
import { withInstructions } from "../formats/instructions";
import type { Chunk } from "../messages/chunks";
import { ANSWER_TOOL, type FormattingMode } from "../messages/content";
import type { ToolChoice } from "../messages/message";
import type { Emit, Provider, ProviderRequest, ToolSpec } from "../providers/provider";
import type { JsonSchema } from "../schema/json-schema";

// Only the server can tell that a grammar is too large, or that a relay lacks the feature.
const REFUSED_SCHEMA =
  /grammar|too (large|complex|many (states|optional))|(response|output)_?(format|config|json_?schema)|text\.format|json_schema|structured output/i;

/** The models that have refused each schema in their first mode, and taken it in the next. */
const refusals = new WeakMap<JsonSchema, Set<string>>();
const answerTools = new WeakMap<JsonSchema, ToolSpec>();

/** Sends a request in the format's own mode, or else in the first that the provider takes. */
export async function sendFormatted<Result>(
  provider: Provider,
  request: ProviderRequest,
  format: Format,
  send: (request: ProviderRequest) => Promise<Result>,
): Promise<Result> {
  const { schema } = format;
  const [best = "json", next] = format.mode
    ? [format.mode]
    : (provider.formattingModes?.(request, schema) ?? []);
  const sendIn = (mode: FormattingMode): Promise<Result> =>
    send(withFormat(request, inMode(format, mode), mode));
  if (next && refusals.get(schema)?.has(request.modelId)) return sendIn(next);
  try {
    return await sendIn(best);
  } catch (error) {
    const isRefused = error instanceof BadRequestError && REFUSED_SCHEMA.test(error.message);
    if (!next || !isRefused || error instanceof ContextLengthError) throw error;
    const result = await sendIn(next);
    refusals.set(schema, (refusals.get(schema) ?? new Set<string>()).add(request.modelId));
    return result;
  }
}

function withFormat(
  request: ProviderRequest,
  format: Format,
  mode: FormattingMode,
): ProviderRequest {
  // With the answer tool on offer, "required" could be met without calling any of the app's.
  const hasTool = mode === "tool" && request.toolChoice !== "required";
  const toolChoice = hasTool ? answerChoice(request) : request.toolChoice;
  return {
    ...request,
    messages: withInstructions(request.messages, format),
    tools: hasTool ? [...request.tools, answerTool(format)] : request.tools,
    toolChoice,
    format: {
      mode,
      name: format.name.replace(/[^\w-]/g, "_").slice(0, 64) || "answer",
      description: format.description ?? undefined,
      schema: format.schema,
      isWrapped: partsOf(format).schema?.().isWrapped ?? false,
      setsToolChoice: toolChoice !== request.toolChoice,
    },
  };
}

function answerChoice({ toolChoice, tools, webSearch }: ProviderRequest): ToolChoice {
  if (typeof toolChoice === "object") return toolChoice;
  return toolChoice === "none" || (tools.length === 0 && !webSearch)
    ? { name: ANSWER_TOOL }
    : "required";
}

/** Providers keep a tool's encoded form by its identity. */
function answerTool(format: Format): ToolSpec {
  const { schema: parameters } = format;
  const description =
    `Gives the final answer, as ${format.name}. ${format.description ?? ""}`.trim();
  let tool = answerTools.get(parameters);
  if (tool?.description !== description)
    answerTools.set(
      parameters,
      (tool = { name: ANSWER_TOOL, description, parameters, strict: undefined }),
    );
  return tool;
}

/** Turns calls of the answer tool into text, so that they never reach `toolCalls`. */
export function answerAsText(emit: Emit): Emit {
  let open: "empty" | "started" | undefined;
  let hasAnswered = false;
  return (chunk: Chunk) => {
    if (chunk.type === "tool_call_start_chunk" && chunk.name === ANSWER_TOOL) {
      [open, hasAnswered] = ["empty", true];
      return emit({ type: "text_start_chunk" });
    }
    // The provider's own form has a call, which the history would leave unanswered.
    if (hasAnswered && chunk.type === "raw_message_chunk") return undefined;
    if (open && chunk.type === "tool_call_chunk") {
      open = "started";
      return emit({ type: "text_chunk", delta: chunk.delta });
    }
    if (!open || chunk.type !== "tool_call_end_chunk") return emit(chunk);
    if (open === "empty") void emit({ type: "text_chunk", delta: "{}" });
    open = undefined;
    return emit({ type: "text_end_chunk", whole: chunk.whole });
  };
}

/** Finds a format's classes. Undefined once there is nothing to wait for. */
export function prepareFormat(format: Format | undefined): Promise<void> | undefined {
  return format && partsOf(format).schema?.().prepare();
}
