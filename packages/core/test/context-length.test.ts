import { expect, test } from "@jest/globals";
import { llm } from "toolscope";
import { z } from "zod";
import { frame, MODELS, useVendors } from "../../../test/support/vendors";

const vendors = useVendors();
const failing = (status: number, body: unknown) =>
  vendors.script(({ reply }) => {
    reply.writeHead(status).end(typeof body === "string" ? body : JSON.stringify(body));
  });
const failureOf = (model: string, options?: llm.RequestOptions) =>
  new llm.Model(model).call("Hi.", options).catch((error: unknown) => error);
const saying = (message: string, rest: object = {}) => ({ error: { message, ...rest } });

// prettier-ignore
const REFUSALS: [server: string, model: string, status: number, body: unknown, limit: number | null, input: number | null][] = [
  ["OpenAI Chat Completions", MODELS.chat, 400, saying("This model's maximum context length is 8192 tokens. However, your messages resulted in 8545 tokens. Please reduce the length of the messages."), 8192, 8545],
  ["OpenAI, newer", MODELS.chat, 400, saying("Input tokens exceed the configured limit of 272000 tokens. Your messages resulted in 579340 tokens."), 272000, 579340],
  ["OpenAI Responses", MODELS.responses, 400, saying("Your input exceeds the context window of this model.", { code: "context_length_exceeded" }), null, null],
  ["Anthropic", MODELS.anthropic, 400, saying("prompt is too long: 213462 tokens > 200000 maximum", { type: "invalid_request_error" }), 200000, 213462],
  ["Anthropic, with max_tokens", MODELS.anthropic, 400, saying("input length and `max_tokens` exceed context limit: 188240 + 21333 > 200000, decrease input length"), 200000, 188240],
  ["Anthropic, for bytes", MODELS.anthropic, 413, saying("Request exceeds the maximum size", { type: "request_too_large" }), null, null],
  ["Gemini", MODELS.google, 400, saying("The input token count (1196265) exceeds the maximum number of tokens allowed (1048575).", { code: 400, status: "INVALID_ARGUMENT" }), 1048575, 1196265],
  ["llama.cpp", MODELS.chat, 500, saying("the request exceeds the available context size. try increasing the context size or enable context shift", { code: 500, type: "exceed_context_size_error", n_prompt_tokens: 1407, n_ctx: 256 }), 256, 1407],
  ["vLLM", MODELS.chat, 400, { object: "error", message: "This model's maximum context length is 8192 tokens. However, you requested 9096 tokens (5000 in the messages, 4096 in the completion)." }, 8192, 5000],
  ["vLLM, for max_tokens", MODELS.chat, 400, saying("'max_tokens' or 'max_completion_tokens' is too large: 4096. This model's maximum context length is 8192 tokens and your request has 5000 input tokens (4096 > 8192 - 5000)."), 8192, 5000],
  ["vLLM's engine", MODELS.chat, 400, saying("The decoder prompt (length 5951) is longer than the maximum model length of 4096."), 4096, 5951],
  ["Ollama", MODELS.chat, 400, { error: "prompt too long; exceeded max context length by 17 tokens" }, null, null],
  ["OpenRouter", MODELS.chat, 400, saying("This endpoint's maximum context length is 131072 tokens. However, you requested about 140000 tokens"), 131072, 140000],
  ["OpenRouter, relaying", MODELS.chat, 200, saying("Provider returned error", { code: 400, metadata: { raw: '{"message":"prompt is too long: 300 tokens > 200 maximum"}' } }), 200, 300],
  ["Mistral", MODELS.chat, 400, { object: "error", message: "Prompt contains 140000 tokens and 0 draft tokens, too large for model with 131072 maximum context length" }, 131072, 140000],
  ["Groq", MODELS.chat, 400, saying("Please reduce the length of the messages or completion."), null, null],
  ["xAI", MODELS.responses, 400, { error: "This model's maximum prompt length is 131072 but the request contains 537812 tokens." }, 131072, 537812],
  ["a proxy", MODELS.chat, 413, "<html><h1>413 Request Entity Too Large</h1></html>", null, null],
];

test.each(REFUSALS)(
  "the refusal of %s is a ContextLengthError, and is not sent again",
  async (_server, model, status, body, limitTokens, inputTokens) => {
    vendors.register({ maxRetries: 2 });
    failing(status, body);
    const error = await failureOf(model);
    expect(error).toBeInstanceOf(llm.ContextLengthError);
    expect(error).toBeInstanceOf(llm.BadRequestError);
    expect(error).toMatchObject({ limitTokens, inputTokens });
    expect(String(error)).toContain("maxInputTokens");
    expect(vendors.exchanges).toHaveLength(1);
  },
);

test.each([
  [429, "Request too large for gpt-5 on tokens per min (TPM): Limit 30000, Requested 40000."],
  [400, "max_tokens is too large: 100000. This model supports at most 16384 completion tokens."],
  [400, "Invalid 'tools[0].function.description': string too long."],
  [400, "Invalid 'tools': array too long. Expected an array with maximum length 128."],
])("%i %s is not one", async (status, message) => {
  failing(status, saying(message));
  expect(await failureOf(MODELS.chat)).not.toBeInstanceOf(llm.ContextLengthError);
});

const TOO_LONG = { code: "context_length_exceeded", message: "Too much." };
const IN_STREAMS: [string, object][] = [
  [MODELS.chat, { error: TOO_LONG }],
  [MODELS.responses, { type: "error", error: TOO_LONG }],
  [MODELS.responses, { type: "response.failed", response: { status: "failed", error: TOO_LONG } }],
  [MODELS.anthropic, { type: "error", ...saying("prompt is too long") }],
  [
    MODELS.google,
    saying("The input token count exceeds the maximum number of tokens allowed 900."),
  ],
];

test.each(IN_STREAMS)("%s refuses inside a stream", async (id, event) => {
  const model = new llm.Model(id);
  const { user, assistant } = llm.messages;
  const history = [user("old ".repeat(900)), assistant("Yes."), user("Hi.")];
  const refusing = ({ reply }: typeof vendors.last) => void reply.end(frame(event));
  vendors.script(refusing, refusing, { text: "Done." });
  await expect(model.stream(history).then((stream) => stream.finish())).rejects.toThrow(
    llm.ContextLengthError,
  );

  const stream = await model.stream(history, { maxInputTokens: 100_000 });
  await stream.finish();
  expect(stream.text()).toBe("Done.");
  expect(vendors.last.raw).not.toContain("old old");
});

test("it is not taken for a refusal of a schema", async () => {
  const parameters = { type: "object", properties: {}, additionalProperties: false } as const;
  const tools = [llm.tool({ name: "one", parameters, run: () => 1 })];
  failing(413, "Request Entity Too Large");
  const format = z.object({ a: z.string() });
  expect(await failureOf(MODELS.anthropic, { tools, format })).toBeInstanceOf(
    llm.ContextLengthError,
  );
  expect(vendors.exchanges).toHaveLength(1);
});
