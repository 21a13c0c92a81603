import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { SpanKind } from "@opentelemetry/api";
import * as semconv from "@opentelemetry/semantic-conventions/incubating";
import { llm } from "toolscope";
import { faults, scriptedModel } from "toolscope/testing";
import { MODELS, useVendors } from "../../../test/support/vendors";
import { obliging, type Sdk, toolOf, useSdk } from "./support";

let sdk: Sdk;
useSdk((made) => (sdk = made));
const vendors = useVendors();

async function tokens(key: string = semconv.ATTR_GEN_AI_TOKEN_TYPE) {
  const { dataPoints } = await sdk.metric(semconv.METRIC_GEN_AI_CLIENT_TOKEN_USAGE);
  return dataPoints.map(({ attributes, value }: any) => [attributes[key], value.sum]);
}

test("each standard name in the source is a constant of the conventions", () => {
  const source = join(__dirname, "../src");
  const names = readdirSync(source).flatMap(
    (file) =>
      readFileSync(join(source, file), "utf8").match(
        /(?<=")(gen_ai|error|exception|session|code)\.[\w.]+(?=")/g,
      ) ?? [],
  );
  const constants = new Set<unknown>(Object.values(semconv));
  expect(names.length).toBeGreaterThan(30);
  expect(names.filter((name) => !constants.has(name))).toEqual([]);
});

test("spans have the conventions' names, kinds and attributes", async () => {
  const model = obliging();
  const name = model.modelId.replace("scripted/", "");
  const params = {
    temperature: 0,
    topP: 0.5,
    topK: 4,
    maxTokens: 99,
    seed: 7,
    stopSequences: ["x"],
  };
  const ask = llm.call(model, { tools: [toolOf("look")], ...params }, function helper() {
    return "Go.";
  });
  const stream = await ask.stream();
  await stream.runTools();
  const who = {
    [semconv.ATTR_GEN_AI_PROVIDER_NAME]: "scripted",
    [semconv.ATTR_GEN_AI_REQUEST_MODEL]: name,
    [semconv.ATTR_GEN_AI_RESPONSE_MODEL]: name,
  };
  const [chat, tool, _answer, run] = sdk.spans.map((each) => [
    each.name,
    each.kind,
    each.attributes,
  ]);
  expect(chat).toEqual([
    `chat ${name}`,
    SpanKind.CLIENT,
    {
      ...who,
      [semconv.ATTR_GEN_AI_OPERATION_NAME]: semconv.GEN_AI_OPERATION_NAME_VALUE_CHAT,
      [semconv.ATTR_GEN_AI_REQUEST_TEMPERATURE]: 0,
      [semconv.ATTR_GEN_AI_REQUEST_TOP_P]: 0.5,
      [semconv.ATTR_GEN_AI_REQUEST_TOP_K]: 4,
      [semconv.ATTR_GEN_AI_REQUEST_MAX_TOKENS]: 99,
      [semconv.ATTR_GEN_AI_REQUEST_SEED]: 7,
      [semconv.ATTR_GEN_AI_REQUEST_STOP_SEQUENCES]: ["x"],
      [semconv.ATTR_GEN_AI_REQUEST_STREAM]: true,
      [semconv.ATTR_GEN_AI_RESPONSE_FINISH_REASONS]: ["tool_call"],
      [semconv.ATTR_GEN_AI_USAGE_INPUT_TOKENS]: 10,
      [semconv.ATTR_GEN_AI_USAGE_OUTPUT_TOKENS]: 3,
    },
  ]);
  expect(tool).toEqual([
    "execute_tool look",
    SpanKind.INTERNAL,
    {
      [semconv.ATTR_GEN_AI_OPERATION_NAME]: semconv.GEN_AI_OPERATION_NAME_VALUE_EXECUTE_TOOL,
      [semconv.ATTR_GEN_AI_TOOL_NAME]: "look",
      [semconv.ATTR_GEN_AI_TOOL_TYPE]: "function",
      [semconv.ATTR_GEN_AI_TOOL_CALL_ID]: stream.toolCalls[0]!.id,
    },
  ]);
  expect(run).toEqual([
    "invoke_agent helper",
    SpanKind.INTERNAL,
    {
      ...who,
      [semconv.ATTR_GEN_AI_OPERATION_NAME]: semconv.GEN_AI_OPERATION_NAME_VALUE_INVOKE_AGENT,
      [semconv.ATTR_GEN_AI_AGENT_NAME]: "helper",
      "toolscope.run.outcome": "answered",
      "toolscope.run.input_tokens": 20,
      "toolscope.run.output_tokens": 6,
    },
  ]);
});

test("metrics have the conventions' units and buckets, and count each token once", async () => {
  const delegate = toolOf("delegate", () => model.call("Inner."));
  const model = obliging();
  await (await model.call("Go.", { tools: [delegate] })).runTools();
  expect(await tokens()).toEqual([
    [semconv.GEN_AI_TOKEN_TYPE_VALUE_INPUT, 30],
    [semconv.GEN_AI_TOKEN_TYPE_VALUE_OUTPUT, 9],
  ]);
  const shapeOf = async (name: string) => {
    const { descriptor, dataPoints } = await sdk.metric(name);
    return `${descriptor.unit} ${dataPoints[0].value.buckets.boundaries.join(" ")}`;
  };
  expect(await shapeOf(semconv.METRIC_GEN_AI_CLIENT_TOKEN_USAGE)).toBe(
    "{token} 1 4 16 64 256 1024 4096 16384 65536 262144 1048576 4194304 16777216 67108864",
  );
  expect(await shapeOf(semconv.METRIC_GEN_AI_CLIENT_OPERATION_DURATION)).toBe(
    "s 0.01 0.02 0.04 0.08 0.16 0.32 0.64 1.28 2.56 5.12 10.24 20.48 40.96 81.92",
  );
});

test("a reply from a middleware's cache is not counted again", async () => {
  let cached: llm.Reply | undefined;
  const middleware: llm.Middleware[] = [
    { request: async (_request, next) => (cached ??= await next()) },
  ];
  const model = obliging();
  for (const text of ["Go.", "Go."]) await model.call(text, { middleware });
  expect((await tokens())[0]).toEqual(["input", 10]);
});

test.each([
  [MODELS.chat, semconv.GEN_AI_PROVIDER_NAME_VALUE_OPENAI, "gpt-5-mini"],
  [MODELS.responses, semconv.GEN_AI_PROVIDER_NAME_VALUE_OPENAI, "gpt-5-mini"],
  [MODELS.anthropic, semconv.GEN_AI_PROVIDER_NAME_VALUE_ANTHROPIC, "claude-haiku-4-5"],
  [MODELS.google, semconv.GEN_AI_PROVIDER_NAME_VALUE_GCP_GEMINI, "gemini-3-flash-preview"],
  ["azure/m", semconv.GEN_AI_PROVIDER_NAME_VALUE_AZURE_AI_OPENAI, "m"],
  ["xai/m", semconv.GEN_AI_PROVIDER_NAME_VALUE_X_AI, "m"],
  ["mistral/m", semconv.GEN_AI_PROVIDER_NAME_VALUE_MISTRAL_AI, "m"],
  ["groq/m", semconv.GEN_AI_PROVIDER_NAME_VALUE_GROQ, "m"],
  ["deepseek/m", semconv.GEN_AI_PROVIDER_NAME_VALUE_DEEPSEEK, "m"],
  ["openrouter/meta/m:free", "openrouter", "meta/m:free"],
])("%s is at the provider %s", async (modelId, provider, name) => {
  const id = modelId.split("/")[0] as llm.ProviderId;
  if (!Object.values(MODELS).includes(modelId))
    llm.registerProvider(id, { baseUrl: `${vendors.origin}/v1`, apiKey: "key" });
  await new llm.Model(modelId).call("Go.");
  expect(sdk.one(`chat ${name}`).attributes).toMatchObject({
    "gen_ai.provider.name": provider,
    "gen_ai.request.model": name,
    "gen_ai.response.model": name,
  });
});

test("a fallback's tokens go to the model that answered", async () => {
  const first = scriptedModel([faults.server()]);
  await llm.retryModel(first, { maxRetries: 1, fallbackModels: [MODELS.anthropic] }).call("Go.");
  expect(sdk.tree).toBe("invoke_agent(chat)");
  expect(sdk.one("chat").attributes).toMatchObject({
    "gen_ai.request.model": first.modelId.replace("scripted/", ""),
    "gen_ai.provider.name": "anthropic",
    "gen_ai.response.model": "claude-haiku-4-5",
  });
  expect((await tokens("gen_ai.response.model"))[0][0]).toBe("claude-haiku-4-5");
});

test("a request whose tries all fail lists them, and has a duration but no tokens", async () => {
  const model = llm.retryModel(scriptedModel([faults.rateLimit(), faults.server()]), {
    maxRetries: 1,
  });
  await expect(model.call("Go.")).rejects.toThrow(llm.RetriesExhausted);
  expect(sdk.one("chat").events.map(({ attributes }) => attributes!["error.type"])).toEqual([
    "RateLimitError",
    "ServerError",
  ]);
  const { dataPoints } = await sdk.metric("gen_ai.client.operation.duration");
  expect(dataPoints[0].attributes["error.type"]).toBe("RetriesExhausted");
  expect(await sdk.metric("gen_ai.client.token.usage")).toBeUndefined();
});

test.each([
  ["max_tokens", "length"],
  ["refusal", "content_filter"],
] as const)("the finish reason %s is %s", async (finishReason, reason) => {
  await scriptedModel([{ text: "No", finishReason }]).call("Go.");
  expect(sdk.one("chat").attributes["gen_ai.response.finish_reasons"]).toEqual([reason]);
});
