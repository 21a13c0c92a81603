import type {
  FunctionTool,
  ResponseCreateParams,
  WebSearchTool,
} from "openai/resources/responses/responses";
import { type Body, listOf, withItem, writeBody } from "../http/body";
import { traitsOf } from "../model-table";
import type { ProviderRequest } from "../provider";
import type { Connection } from "../shared/connection";
import { DIALECTS } from "../shared/dialects";
import { openAIFormat } from "../shared/formats";
import { openAIEffort, paramsWithout } from "../shared/params";
import { strictSchemaOf, ToolEncoder } from "../shared/tools";
import { history } from "./encode-input";

const WEB_SEARCH = JSON.stringify({ type: "web_search" } satisfies WebSearchTool);

export class ResponsesEncoder {
  // `strict` is always sent, since its absence means true.
  readonly #tools = new ToolEncoder(({ name, description }, parameters, strict): FunctionTool => ({
    type: "function",
    name,
    description,
    parameters,
    strict,
  }));

  constructor(private readonly connection: Connection) {}

  encode(request: ProviderRequest): Body {
    const tools = this.#tools.list(request, (tool) =>
      strictSchemaOf(tool, DIALECTS.openai, this.connection, request),
    );

    return writeBody(fieldsOf(request), this.connection.extras(request), {
      input: listOf(history.encode(request)),
      tools: request.webSearch ? withItem(tools, WEB_SEARCH) : tools,
    });
  }
}

function fieldsOf(request: ProviderRequest): ResponseCreateParams {
  const { modelName, toolChoice, tools, stream } = request;
  const { sampling, thinking: kind } = traitsOf(modelName);
  const refused = [
    "topK",
    "seed",
    "stopSequences",
    !sampling && "temperature",
    !sampling && "topP",
    kind === "none" && "thinking",
  ] as const;
  const { temperature, topP, maxTokens, thinking } = paramsWithout(request, refused);
  const format = openAIFormat(request);
  return {
    model: modelName,
    // The conversation is kept here, so the provider need not keep it too.
    store: false,
    include: kind === "none" ? undefined : ["reasoning.encrypted_content"],
    temperature,
    top_p: topP,
    max_output_tokens: maxTokens,
    reasoning: thinking && {
      effort: openAIEffort(thinking, modelName),
      summary: thinking.includeThoughts ? "auto" : undefined,
    },
    tool_choice:
      tools.length === 0 && !request.webSearch
        ? undefined
        : typeof toolChoice === "object"
          ? { type: "function", name: toolChoice.name }
          : toolChoice,
    text: format && { format },
    stream: stream || undefined,
  };
}
