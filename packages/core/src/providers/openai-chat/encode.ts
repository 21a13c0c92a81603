import type {
  ChatCompletionCreateParams,
  ChatCompletionFunctionTool,
} from "openai/resources/chat/completions";
import { type Body, listOf, writeBody } from "../http/body";
import { traitsOf } from "../model-table";
import type { ProviderRequest } from "../provider";
import type { Connection } from "../shared/connection";
import { DIALECTS } from "../shared/dialects";
import { openAIFormat } from "../shared/formats";
import { HistoryEncoder } from "../shared/history";
import { openAIEffort, paramsWithout, unsupported } from "../shared/params";
import { strictSchemaOf, ToolEncoder } from "../shared/tools";
import { chatHistory } from "./encode-messages";
import type { WireMessage } from "./wire";

export class ChatEncoder {
  readonly #history: HistoryEncoder<WireMessage>;
  readonly #tools: ToolEncoder;

  constructor(private readonly connection: Connection) {
    this.#history = new HistoryEncoder(chatHistory(connection.preset));
    this.#tools = new ToolEncoder(
      ({ name, description }, parameters, isStrict): ChatCompletionFunctionTool => {
        // False is spelled out: relays that translate to the Responses API read absence as true.
        const strict = connection.supportsStrict ? isStrict : undefined;
        return { type: "function", function: { name, description, parameters, strict } };
      },
    );
  }

  encode(request: ProviderRequest): Body {
    if (request.webSearch)
      unsupported(
        request,
        "web search over Chat Completions",
        "Use a model on the Responses API, Anthropic or Google.",
      );
    const tools = this.#tools.list(request, (tool) =>
      strictSchemaOf(tool, DIALECTS.openai, this.connection, request),
    );
    const lists = { messages: listOf(this.#history.encode(request)), tools };
    return writeBody(this.#renamed(fieldsOf(request)), this.connection.extras(request), lists);
  }

  #renamed(fields: object): object {
    const names = this.connection.preset.fields;
    if (!names) return fields;
    const entries = Object.entries(fields).filter(
      ([name, value]) => value !== undefined && names[name] !== null,
    );
    return Object.fromEntries(entries.map(([name, value]) => [names[name] ?? name, value]));
  }
}

function fieldsOf(request: ProviderRequest): Omit<ChatCompletionCreateParams, "messages"> {
  const { modelName, toolChoice, tools, stream } = request;
  const { sampling, completionTokens, thinking } = traitsOf(modelName);
  const params = paramsWithout(request, [
    "topK",
    !sampling && "temperature",
    !sampling && "topP",
    !sampling && "stopSequences",
    thinking === "none" && "thinking",
  ]);
  return {
    model: modelName,
    seed: params.seed,
    max_tokens: completionTokens ? undefined : params.maxTokens,
    max_completion_tokens: completionTokens ? params.maxTokens : undefined,
    temperature: params.temperature,
    top_p: params.topP,
    stop: params.stopSequences && [...params.stopSequences],
    reasoning_effort: openAIEffort(params.thinking, modelName),
    tool_choice:
      tools.length === 0
        ? undefined
        : typeof toolChoice === "object"
          ? { type: "function", function: toolChoice }
          : toolChoice,
    response_format: responseFormat(request),
    stream: stream || undefined,
    stream_options: stream ? { include_usage: true } : undefined,
  };
}

function responseFormat(request: ProviderRequest): ChatCompletionCreateParams["response_format"] {
  const format = openAIFormat(request);
  if (format?.type !== "json_schema") return format;
  const { type, ...described } = format;
  return { type, json_schema: described };
}
