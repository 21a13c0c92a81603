import type { Attributes } from "@opentelemetry/api";
import type { llm } from "toolscope";

/** The providers that the conventions name otherwise than Toolscope does. */
const PROVIDER_NAMES = new Map([
  ["azure", "azure.ai.openai"],
  ["google", "gcp.gemini"],
  ["mistral", "mistral_ai"],
  ["xai", "x_ai"],
]);

const FINISH_REASONS: Record<llm.FinishReason, string> = {
  max_tokens: "length",
  context_length_exceeded: "length",
  interrupted: "error",
  refusal: "content_filter",
};

/** It picks one of OpenAI's protocols, and is no part of a name. */
const PROTOCOL_SUFFIX = /:(responses|completions)$/;

export function providerName(providerId: string): string {
  const id = providerId.replace(PROTOCOL_SUFFIX, "");
  return PROVIDER_NAMES.get(id) ?? id;
}

export function modelName(modelId: string): string {
  return modelId.slice(modelId.indexOf("/") + 1).replace(PROTOCOL_SUFFIX, "");
}

/** Who is asked, as far as the id tells. */
export function askedAttributes(modelId: string): Attributes {
  return {
    "gen_ai.provider.name": providerName(modelId.split("/", 1)[0]!),
    "gen_ai.request.model": modelName(modelId),
  };
}

/** Who answered, which a fallback or a relay makes another. */
export function answeredAttributes({ providerId, modelId, message }: llm.Reply): Attributes {
  return {
    "gen_ai.provider.name": providerName(providerId),
    "gen_ai.response.model":
      message.providerModelName?.replace(PROTOCOL_SUFFIX, "") ?? modelName(modelId),
  };
}

export function settingAttributes({ params, stream, format }: llm.ModelRequest): Attributes {
  return defined({
    "gen_ai.request.temperature": params.temperature,
    "gen_ai.request.top_p": params.topP,
    "gen_ai.request.top_k": params.topK,
    "gen_ai.request.max_tokens": params.maxTokens,
    "gen_ai.request.seed": params.seed,
    "gen_ai.request.stop_sequences": params.stopSequences?.slice(),
    "gen_ai.request.stream": stream || undefined,
    "gen_ai.output.type": format && (format.mode === "parser" ? "text" : "json"),
  });
}

export function usageAttributes(usage: llm.Usage): Attributes {
  return defined({
    "gen_ai.usage.input_tokens": usage.inputTokens,
    "gen_ai.usage.output_tokens": usage.outputTokens,
    "gen_ai.usage.cache_read.input_tokens": usage.cacheReadTokens || undefined,
    "gen_ai.usage.cache_creation.input_tokens": usage.cacheWriteTokens || undefined,
    "gen_ai.usage.reasoning.output_tokens": usage.reasoningTokens || undefined,
  });
}

export function finishReasonOf({ finishReason, message }: llm.Reply): string {
  if (finishReason) return FINISH_REASONS[finishReason];
  return message.content.some(({ type }) => type === "tool_call") ? "tool_call" : "stop";
}

export function defined(attributes: Attributes): Attributes {
  const kept: Attributes = {};
  for (const key in attributes) if (attributes[key] !== undefined) kept[key] = attributes[key];
  return kept;
}
