import type { ChatCompletionCreateParamsNonStreaming } from "openai/resources/chat/completions";
import type { Params } from "../provider";

// OpenAI's reasoning models, also under a relay's prefix. They refuse max_tokens and sampling params.
const REASONING_MODEL = /^(?:ft:|.*\/)?(?:o\d|gpt-(?:[5-9]|[1-9]\d(?!-turbo))(?!.*-chat))/;

const warned = new Set<string>();

/** The start of a request's JSON object: the model and its params, without the closing brace. */
export function encodeParams(model: string, params: Params): string {
  const { temperature, topP, maxTokens, seed, stopSequences } = params;
  const body: Omit<ChatCompletionCreateParamsNonStreaming, "messages"> = { model, seed };
  if (REASONING_MODEL.test(model)) {
    body.max_completion_tokens = maxTokens;
    for (const name of ["temperature", "topP", "stopSequences"] as const) {
      if (params[name] !== undefined)
        warnOnce(`Model "${model}" does not take ${name}, so it was not sent.`);
    }
  } else {
    body.max_tokens = maxTokens;
    body.temperature = temperature;
    body.top_p = topP;
    body.stop = stopSequences && [...stopSequences];
  }
  return JSON.stringify(body).slice(0, -1);
}

function warnOnce(message: string): void {
  if (warned.has(message)) return;
  warned.add(message);
  console.warn(`toolscope: ${message}`);
}
