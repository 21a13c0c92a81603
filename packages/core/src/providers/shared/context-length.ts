// No protocol has a status for a request that is too long, so it is known by each server's own words.

/** What a refusal says of a request's size, in tokens. */
export interface Overflow {
  readonly limitTokens: number | undefined;
  readonly inputTokens: number | undefined;
}

const CODES =
  /^(context_length_exceeded|request_too_large|exceed_context_size_error|model_max_prompt_tokens_exceeded)$/;

const WORDS = [
  /(prompt|input) (is )?too long/i, // Anthropic, Bedrock, Ollama
  /maximum (context|prompt|model) length/i, // OpenAI, vLLM, OpenRouter, DeepSeek, Mistral, xAI
  /exceed(s|ed)? (the )?(model's |available |max )?context[ _](window|limit|length|size)/i, // Responses, llama.cpp
  /context[ _](window|length|size)[ _](has been )?exceeded/i,
  /(longer|greater) than the (model's )?context length/i, // Together, SGLang, LM Studio
  /input tokens? (count .{0,20})?exceeds? the/i, // Gemini, OpenAI
  /reduce the length of the messages/i, // Groq
  /request payload size exceeds/i, // Gemini, for bytes
  /'(messages|input)\[\d+\]\.(content|output)[^']{0,30}': string too long/i, // OpenAI, for characters
];

const LIMITS = [
  /> (\d+) maximum/,
  /context limit: \d+ \+ \d+ > (\d+)/,
  /maximum (?:context|prompt|model) length(?: is| of|:) (\d+)/i,
  /(\d+) maximum context length/,
  /(?:tokens allowed|context size|context length) \(?(\d+)/,
  /(?:configured limit|context window) of (\d+)/,
  /Limit (\d+), Requested/,
];

const INPUTS = [
  /(?:too long|context limit): (\d+)/,
  /(\d+) (?:in the messages|in your prompt|input tokens)/,
  /(?:resulted in|contains|token count|prompt \(length|request|input) \(?(\d+)/,
  /requested (?:about )?(\d+)/i,
];

// A relay may quote the whole request after the reason.
const MAX_READ_LENGTH = 1000;

/** Undefined unless the failure is a refusal of a request for its length. */
export function readOverflow(
  status: number,
  fields: Readonly<Record<string, unknown>>,
  message: string,
): Overflow | undefined {
  // llama.cpp has answered 500, and a failure inside a stream has no status of its own.
  if (![400, 413, 422, 500, 502].includes(status)) return undefined;
  // OpenRouter puts the words of the vendor behind it there.
  const relayed = (fields.metadata as { raw?: unknown } | null | undefined)?.raw;
  const text = `${message} ${typeof relayed === "string" ? relayed : ""}`.slice(0, MAX_READ_LENGTH);
  const isTooLong =
    status === 413 ||
    [fields.code, fields.type].some((code) => typeof code === "string" && CODES.test(code)) ||
    WORDS.some((pattern) => pattern.test(text));
  if (!isTooLong) return undefined;

  const figure = (field: unknown, patterns: readonly RegExp[]): number | undefined =>
    [field, ...patterns.map((pattern) => Number(pattern.exec(text)?.[1]))].find(
      (value): value is number => Number.isSafeInteger(value) && (value as number) > 0,
    );
  return {
    limitTokens: figure(fields.n_ctx, LIMITS),
    inputTokens: figure(fields.n_prompt_tokens, INPUTS),
  };
}
