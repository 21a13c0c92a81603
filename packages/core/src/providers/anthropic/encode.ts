import type { BetaThinkingConfigAdaptive } from "@anthropic-ai/sdk/resources/beta/messages";
import type {
  ContentBlockParam,
  MessageCreateParams,
  MessageParam,
  Tool,
  ToolChoice,
  WebSearchTool20250305,
} from "@anthropic-ai/sdk/resources/messages";
import { type Body, type Items, listOf, textOf, writeBody } from "../http/body";
import { traitsOf } from "../model-table";
import type { Params, ProviderRequest, ToolSpec } from "../provider";
import type { Connection } from "../shared/connection";
import { ANTHROPIC_BUDGET, DIALECTS } from "../shared/dialects";
import { strictAnswerOf } from "../shared/formats";
import { systemTexts } from "../shared/history";
import { BUDGET_SHARES, DEFAULT_MAX_TOKENS, paramsWithout, unsupported } from "../shared/params";
import type { StrictSchema } from "../shared/strict-schema";
import { cannotBeStrict, strictSchemaOf, ToolEncoder } from "../shared/tools";
import { history } from "./encode-messages";

const CURRENT_VERSION = "2026-10-21";
// The current API version refuses sampling params, even for the models that have them, so they need this one.
const SAMPLING_VERSION = "2023-06-01";
const CACHE = { type: "ephemeral" } as const;
const WEB_SEARCH = JSON.stringify({
  type: "web_search_20250305",
  name: "web_search",
} satisfies WebSearchTool20250305);
const DROP_BLOCKS = {
  type: "adaptive",
  block_binding: { prefix_mismatch_behavior: "drop_block" },
} as const satisfies BetaThinkingConfigAdaptive;
const MIN_THINKING_BUDGET = 1024;

type Fields = Omit<MessageCreateParams, "messages"> & {
  temperature?: number;
  top_p?: number;
  top_k?: number;
};

export class MessagesEncoder {
  /** Tools whose strict schemas the server found too large together. They go as they are, unless they insist. */
  readonly tooLarge = new WeakSet<ToolSpec>();
  /** The models that have refused a thinking block because something before it had changed. */
  readonly bindingModels = new Set<string>();
  readonly #tools = new ToolEncoder(({ name, description }, parameters, isStrict): Tool => ({
    name,
    description,
    input_schema: parameters as Tool.InputSchema,
    strict: isStrict || undefined,
  }));

  constructor(private readonly connection: Connection) {}

  /** @param soFar The blocks of a turn that the server has paused. */
  encode(
    request: ProviderRequest,
    soFar: readonly object[],
  ): { body: Body; headers: Record<string, string>; strictByDefault: ToolSpec[] } {
    const answer = strictAnswerOf(request, DIALECTS.anthropic);
    const strict = this.#chooseStrict(request, answer);
    const tools: (Items | string)[] = this.#tools.encode(request.tools, (tool) => strict.get(tool));
    if (request.webSearch) tools.push(WEB_SEARCH);
    if (tools.length > 0)
      tools.push(
        `${textOf(listOf([tools.pop()!])).slice(0, -1)},"cache_control":${JSON.stringify(CACHE)}}`,
      );

    const fields = this.#fields(request, answer);
    const isBinding = this.bindingModels.has(request.modelName);
    // Only a request that thinks can ask the server to drop the blocks that no longer fit.
    const dropsOnServer = isBinding && (fields.thinking?.type ?? "adaptive") === "adaptive";
    if (dropsOnServer) fields.thinking = { ...fields.thinking, ...DROP_BLOCKS };
    const messages = this.#messages(isBinding && !dropsOnServer ? withoutRaw(request) : request);
    if (soFar.length > 0) messages.push(JSON.stringify({ role: "assistant", content: soFar }));
    const hasSampling = (fields.temperature ?? fields.top_p ?? fields.top_k) !== undefined;
    return {
      body: writeBody(fields, this.connection.extras(request), {
        messages: listOf(messages),
        tools: listOf(tools),
      }),
      headers: {
        "anthropic-version": hasSampling ? SAMPLING_VERSION : CURRENT_VERSION,
        ...(dropsOnServer && { "anthropic-beta": "thinking-binding-controls-2026-08-01" }),
      },
      strictByDefault: [...strict.keys()].filter((tool) => !tool.strict),
    };
  }

  /** The budget is for the whole request. The format is served first, and then tools that insist. */
  #chooseStrict(
    request: ProviderRequest,
    answer: StrictSchema | undefined,
  ): Map<ToolSpec, StrictSchema> {
    const chosen = new Map<ToolSpec, StrictSchema>();
    const left = { ...ANTHROPIC_BUDGET };
    left.optional -= answer?.optional ?? 0;
    left.unions -= answer?.unions ?? 0;
    const insisting = request.tools.filter(({ strict }) => strict);
    const others = request.tools.filter((tool) => !tool.strict && !this.tooLarge.has(tool));
    for (const tool of [...insisting, ...others]) {
      const schema = strictSchemaOf(tool, DIALECTS.anthropic, this.connection, request);
      if (!schema) continue;
      if (left.tools >= 1 && left.optional >= schema.optional && left.unions >= schema.unions) {
        chosen.set(tool, schema);
        left.tools--;
        left.optional -= schema.optional;
        left.unions -= schema.unions;
      } else if (tool.strict) {
        const { tools, optional, unions } = ANTHROPIC_BUDGET;
        cannotBeStrict(
          tool,
          request,
          `one request may have ${tools} strict tools, with ${optional} optional and ${unions} union-typed parameters in all`,
        );
      }
    }
    return chosen;
  }

  /** Once a conversation is under way, its end is marked for the prompt cache. */
  #messages(request: ProviderRequest): (Items | string)[] {
    const { messages } = request;
    if (messages.at(-1)?.role !== "user" || !messages.some(({ role }) => role === "assistant"))
      return history.encode(request);
    const [last] = history.items(request, messages.length - 1) as [
      MessageParam & { content: ContentBlockParam[] },
    ];
    Object.assign(last.content.at(-1)!, { cache_control: CACHE });
    return [...history.encode(request, messages.length - 1), JSON.stringify(last)];
  }

  #fields(request: ProviderRequest, answer: StrictSchema | undefined): Fields {
    const { modelName, stream, messages } = request;
    const traits = traitsOf(modelName);
    const { level = "default" } = request.params.thinking ?? {};
    const wantsThinking = traits.thinking !== "none" && level !== "none" && level !== "default";
    const noSampling = !traits.sampling || wantsThinking;
    const params = paramsWithout(request, [
      "seed",
      noSampling && "temperature",
      (noSampling || (!traits.bothSamplers && request.params.temperature !== undefined)) && "topP",
      noSampling && "topK",
      traits.thinking === "none" && "thinking",
    ]);

    // A turn of tool calls that another model began has no signed thinking, which a budget requires.
    const reply = history.replyAt(request, messages.length - 2);
    const isUnsigned = traits.thinking === "budget" && !reply.raw && reply.calls.length > 0;
    const thinking = isUnsigned
      ? {}
      : thinkingFields(request, params, traits.thinking === "budget");
    const system = systemTexts(request).join("\n\n");
    return {
      model: modelName,
      max_tokens: params.maxTokens ?? DEFAULT_MAX_TOKENS,
      system: system ? [{ type: "text", text: system, cache_control: CACHE }] : undefined,
      temperature: params.temperature,
      top_p: params.topP,
      top_k: params.topK,
      stop_sequences: params.stopSequences && [...params.stopSequences],
      ...thinking,
      ...(answer && {
        output_config: {
          ...thinking.output_config,
          format: { type: "json_schema", schema: answer.schema },
        },
      }),
      tool_choice: toolChoiceOf(
        request,
        traits.forcedTools && thinking.thinking?.type !== "enabled",
      ),
      stream: stream || undefined,
    };
  }
}

/** A reply without the provider's own form has no thinking blocks. */
function withoutRaw(request: ProviderRequest): ProviderRequest {
  const messages = request.messages.map((message) =>
    message.role === "assistant" ? { ...message, rawMessage: null } : message,
  );
  return { ...request, messages };
}

function thinkingFields(
  request: ProviderRequest,
  { thinking, maxTokens = DEFAULT_MAX_TOKENS }: Params,
  byBudget: boolean,
): Pick<Fields, "thinking" | "output_config"> {
  if (!thinking) return {};
  const { level, includeThoughts } = thinking;
  if (level === "none") return { thinking: { type: "disabled" } };
  if (!byBudget) {
    const effort = level === "default" ? undefined : level === "minimal" ? "low" : level;
    return {
      thinking: { type: "adaptive", display: includeThoughts ? "summarized" : undefined },
      output_config: effort && { effort },
    };
  }
  if (level === "default") return {};
  if (maxTokens <= MIN_THINKING_BUDGET)
    unsupported(
      request,
      `thinking in ${maxTokens} tokens`,
      `Set maxTokens above ${MIN_THINKING_BUDGET}.`,
    );
  const share = level === "minimal" ? 0 : BUDGET_SHARES[level];
  return {
    thinking: {
      type: "enabled",
      budget_tokens: Math.max(MIN_THINKING_BUDGET, Math.floor(maxTokens * share)),
    },
  };
}

function toolChoiceOf(request: ProviderRequest, canForce: boolean): ToolChoice | undefined {
  const { toolChoice, tools, webSearch } = request;
  if (toolChoice === undefined || (tools.length === 0 && !webSearch)) return undefined;
  if (toolChoice === "auto" || toolChoice === "none") return { type: toolChoice };
  // The instructions still ask for the answer tool, and an answer given as text is read too.
  if (!canForce && request.format?.setsToolChoice) return undefined;
  if (!canForce)
    unsupported(
      request,
      "a toolChoice that forces a call",
      'This model, or its thinking budget, rules that out. Use "auto", and ask in the prompt.',
    );
  return toolChoice === "required" ? { type: "any" } : { type: "tool", name: toolChoice.name };
}
