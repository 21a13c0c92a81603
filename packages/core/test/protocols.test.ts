import { afterEach, describe, expect, jest, test } from "@jest/globals";
import { llm } from "toolscope";
import { KEY } from "../../../test/support/chat-server";
import { MODELS, type Step, useVendors } from "../../../test/support/vendors";

const vendors = useVendors();
const define = (name: string, properties: llm.JsonSchema["properties"] = {}, strict?: boolean) =>
  llm.tool({ name, parameters: { type: "object", properties }, strict, run: () => "ok" });
const ping = define("ping");
const send = (
  id: string,
  params: llm.Params = {},
  options: llm.RequestOptions = {},
  content: llm.Content = "Hi",
) => new llm.Model(id, params).call(content, options);
const sent = async (...args: Parameters<typeof send>) => (await send(...args)) && vendors.last.body;
const raw =
  (body: object, status = 200): Step =>
  ({ reply }) =>
    reply.writeHead(status).end(JSON.stringify(body));

jest.spyOn(console, "warn").mockImplementation(() => {});
afterEach(() => {
  for (const name of Object.keys(process.env))
    if (/_(API_KEY|ENDPOINT)$/.test(name)) delete process.env[name];
});

describe.each(Object.entries(MODELS))("%s", (_protocol, id) => {
  test.each(["call", "stream"] as const)(
    "gives thoughts, usage and a refusal through %s",
    async (method) => {
      vendors.script({ thought: "Hm.\nNo.", text: "I cannot.", stop: "refusal" });
      const response = await new llm.Model(id, {
        thinking: { level: "low", includeThoughts: true },
      })[method]("Hi");
      await response.executeTools();
      expect(response.pretty()).toBe("**Thinking:**\n  Hm.\n  No.\n\nI cannot.");
      expect(response).toMatchObject({
        finishReason: "refusal",
        usage: { inputTokens: 10, cacheReadTokens: 4, outputTokens: 5, totalTokens: 15 },
      });
    },
  );

  test("sends thoughts as text on request", async () => {
    vendors.script({ thought: "Hm.", text: "Yes." });
    await (
      await send(id, {
        thinking: { level: "low", includeThoughts: true, encodeThoughtsAsText: true },
      })
    ).resume("More.");
    expect(JSON.stringify(vendors.last.body)).toContain("**Thinking:** Hm.");
    expect(JSON.stringify(vendors.last.body)).not.toContain("sig+");
  });

  test("takes a foreign history with odd and repeated ids, broken calls and an empty reply", async () => {
    const round = (callId: string) => [
      llm.messages.assistant({ type: "tool_call", id: callId, name: "9 lives", args: '{"a": A' }),
      llm.messages.user(new llm.ToolOutput({ id: callId, name: "9 lives", result: "ok" })),
    ];
    const history = [
      llm.messages.user("Hi"),
      llm.messages.assistant(""),
      llm.messages.user("Hi"),
      ...round("call_0"),
      ...round("call_0"),
      ...round(`local-7:${"x".repeat(70)}`),
    ];
    await send(id, {}, { tools: [ping] }, history);
    expect(vendors.last.results).toEqual(["ok"]);
  });

  test("merges extra body fields and headers, and signs in as its vendor expects", async () => {
    vendors.register({ extraBody: { metadata: { team: "a" } }, headers: { "x-team": "a" } });
    expect(await sent(id, { extraBody: { metadata: { user: "b" } } })).toMatchObject({
      metadata: { team: "a", user: "b" },
    });
    const { headers } = vendors.last;
    const expected = id.startsWith("openai")
      ? { authorization: `Bearer ${KEY}` }
      : { [id.startsWith("google") ? "x-goog-api-key" : "x-api-key"]: KEY };
    expect(headers).toMatchObject({ ...expected, "x-team": "a" });
  });

  test("sends an image and a PDF", async () => {
    const content: llm.UserContent = [
      {
        type: "image",
        source: { type: "base64_image_source", data: "aW1n", mimeType: "image/png" },
      },
      {
        type: "document",
        source: { type: "base64_document_source", data: "ZG9j", mediaType: "application/pdf" },
      },
    ];
    expect(JSON.stringify(await sent(id, {}, {}, content))).toMatch(
      /image\/png.*aW1n.*application\/pdf.*ZG9j/,
    );
  });

  test("names the cause when a web site answers", async () => {
    vendors.script(({ reply }) => reply.end("<!doctype html><title>Sign in</title>"));
    await expect(send(id)).rejects.toThrow(/an HTML page.*baseUrl/);
    await expect(new llm.Model(id).stream("Hi").then((stream) => stream.finish())).rejects.toThrow(
      /an HTML page.*baseUrl/,
    );
  });
});

const ALL: llm.Params = {
  temperature: 0,
  topP: 0.5,
  topK: 3,
  maxTokens: 5000,
  seed: 1,
  stopSequences: ["x"],
};

test.each<[string, llm.Params, object]>([
  ["openai/gpt-4o", ALL, { temperature: 0, top_p: 0.5, max_output_tokens: 5000, store: false }],
  [
    "openai/gpt-5.2",
    { ...ALL, thinking: { level: "max", includeThoughts: true } },
    {
      max_output_tokens: 5000,
      store: false,
      include: ["reasoning.encrypted_content"],
      reasoning: { effort: "xhigh", summary: "auto" },
    },
  ],
  ["openai/gpt-5:completions", { thinking: { level: "low" } }, { reasoning_effort: "low" }],
  [
    "anthropic/claude-sonnet-4-5",
    ALL,
    { temperature: 0, top_k: 3, max_tokens: 5000, stop_sequences: ["x"] },
  ],
  ["anthropic/claude-haiku-4-5", { topP: 0.5 }, { top_p: 0.5, max_tokens: 16_000 }],
  [
    "anthropic/claude-sonnet-4-5",
    { temperature: 0, thinking: { level: "medium" } },
    { max_tokens: 16_000, thinking: { type: "enabled", budget_tokens: 6400 } },
  ],
  [
    "anthropic/claude-unheard-of-9",
    { temperature: 0, thinking: { level: "high" } },
    { max_tokens: 16_000, thinking: { type: "adaptive" }, output_config: { effort: "high" } },
  ],
  [
    "google/gemini-2.5-flash",
    { ...ALL, thinking: { level: "low" } },
    {
      generationConfig: {
        temperature: 0,
        topP: 0.5,
        topK: 3,
        maxOutputTokens: 5000,
        seed: 1,
        stopSequences: ["x"],
        thinkingConfig: { thinkingBudget: 1000 },
      },
    },
  ],
  [
    "google/gemini-3-pro-preview",
    { thinking: { level: "medium" } },
    { generationConfig: { thinkingConfig: { thinkingLevel: "HIGH" } } },
  ],
])("%s gets the params that it takes (%#)", async (id, params, fields) => {
  const {
    model: _model,
    messages: _messages,
    input: _input,
    contents: _contents,
    ...rest
  } = await sent(id, params);
  expect(rest).toEqual(fields);
});

test.each<[string, llm.ThinkingLevel, number, string | number]>([
  ["openai/gpt-5-mini", "none", 5000, "minimal"],
  ["openai/gpt-5-mini:completions", "max", 5000, "high"],
  ["openai/gpt-5.1", "minimal", 5000, "low"],
  ["openai/gpt-5.2", "none", 5000, "none"],
  ["openai/gpt-5-pro", "low", 5000, "high"],
  ["openai/o3", "none", 5000, "low"],
  ["google/gemini-3-flash-preview", "none", 5000, "MINIMAL"],
  ["google/gemini-3.1-pro-preview", "none", 5000, "LOW"],
  ["google/gemini-2.5-flash", "none", 5000, 0],
  ["google/gemini-2.5-flash", "max", 65_000, 24_576],
  ["google/gemini-2.5-flash-lite", "low", 500, 512],
  ["google/gemini-2.5-pro", "none", 500, 128],
  ["google/gemini-2.5-pro", "max", 65_000, 32_768],
])(
  "%s gets thinking level %s, with maxTokens %d, as %s",
  async (id, level, maxTokens, expected) => {
    const body = await sent(id, { thinking: { level }, maxTokens });
    const { thinkingLevel, thinkingBudget } = body.generationConfig?.thinkingConfig ?? {};
    expect(body.reasoning?.effort ?? body.reasoning_effort ?? thinkingLevel ?? thinkingBudget).toBe(
      expected,
    );
  },
);

const AUDIO: llm.Audio = {
  type: "audio",
  source: { type: "base64_audio_source", data: "c25k", mimeType: "audio/wav" },
};
const search = { tools: [new llm.WebSearchTool()] };

test.each<Parameters<typeof send>>([
  [MODELS.chat, {}, search, "Hi"],
  ["openai/gpt-5:responses", {}, {}, AUDIO],
  [MODELS.anthropic, {}, {}, AUDIO],
  [MODELS.anthropic, {}, {}, ""],
  [
    MODELS.anthropic,
    { thinking: { level: "low" } },
    { tools: [ping], toolChoice: "required" },
    "Hi",
  ],
  ["anthropic/claude-opus-5-5", {}, { tools: [ping], toolChoice: "required" }, "Hi"],
  ["anthropic/claude-sonnet-4-0", {}, { tools: [define("a", {}, true)] }, "Hi"],
  [
    MODELS.google,
    {},
    {},
    { type: "image", source: { type: "url_image_source", url: "https://example.com/a.png" } },
  ],
  ["google/gemini-2.5-flash", {}, { tools: [ping, new llm.WebSearchTool()] }, "Hi"],
])("what %s cannot do fails before any request (%#)", async (id, params, options, content) => {
  await expect(send(id, params, options, content)).rejects.toThrow(llm.FeatureNotSupportedError);
  expect(vendors.exchanges).toEqual([]);
});

test.each([
  [MODELS.responses, { type: "web_search" }],
  [MODELS.anthropic, { type: "web_search_20250305", name: "web_search" }],
  [MODELS.google, { googleSearch: {} }],
])("%s is offered web search, also after a load", async (id, wire) => {
  await (await llm.restore((await send(id, {}, search)).save())).resume("More.");
  expect(vendors.last.body.tools).toMatchObject([wire]);
});

test("openai/ uses Responses unless a suffix, audio, the model or a relay's scope calls for Chat Completions", async () => {
  llm.registerProvider("openai", { scope: "relay/", baseUrl: vendors.origin });
  for (const id of [
    "openai/gpt-5",
    "openai/gpt-5:completions",
    "openai/gpt-4o-search-preview",
    "relay/a",
    "relay/a:responses",
  ])
    await send(id);
  await send("openai/gpt-5", {}, {}, AUDIO);
  expect(vendors.exchanges.map(({ url }) => url.split("/").at(-1))).toEqual([
    "responses",
    "completions",
    "completions",
    "completions",
    "responses",
    "completions",
  ]);
});

describe("Anthropic", () => {
  const optional = Object.fromEntries(
    ["a", "b", "c", "d", "e"].map((key) => [key, { type: "number", minimum: 1 } as const]),
  );
  const five = (strict?: boolean) =>
    [1, 2, 3, 4, 5].map((index) => define(`t${index}`, optional, strict));
  const reply = (stop_reason: string, ...content: object[]) =>
    raw({
      content,
      stop_reason,
      usage: { input_tokens: 1, output_tokens: 1, server_tool_use: { web_search_requests: 1 } },
    });

  test("spends its strict budget on the tools that insist, then on as many others as fit", async () => {
    await send(MODELS.anthropic, {}, { tools: [...five(), define("last", optional, true)] });
    expect(vendors.last.tools.map(({ strict }) => strict)).toEqual([
      true,
      true,
      true,
      false,
      false,
      true,
    ]);
    expect(vendors.last.tools[0]!.schema).toMatchObject({
      properties: { a: { type: "number", description: "(minimum: 1)" } },
      required: [],
    });
    await expect(send(MODELS.anthropic, {}, { tools: five(true) })).rejects.toThrow(
      /"t5" cannot be strict.*24 optional/,
    );
  });

  test("falls back, and stays there, when the server finds the grammar too large", async () => {
    const tooLarge = raw(
      { error: { type: "invalid_request_error", message: "The compiled grammar is too large" } },
      400,
    );
    vendors.script(tooLarge, { text: "Done." });
    await (await send(MODELS.anthropic, {}, { tools: five() })).resume("More.");
    expect(vendors.exchanges.map(({ tools }) => tools[0]!.strict)).toEqual([true, false, false]);
    vendors.script(tooLarge);
    await expect(send(MODELS.anthropic, {}, { tools: [define("a", {}, true)] })).rejects.toThrow(
      llm.BadRequestError,
    );
  });

  test("marks the system prompt, the last tool and a conversation's end for caching, and flags errors", async () => {
    vendors.script({ calls: [["gone", {}]] }, { calls: [["ping", {}]] }, { text: "Done." });
    await (
      await send(MODELS.anthropic, {}, { tools: [define("a"), ping] }, [
        llm.messages.system("Rules."),
        llm.messages.user("Hi"),
      ])
    ).runTools();
    const { system, tools, messages } = vendors.last.body;
    const marked = [
      system[0],
      ...tools,
      ...messages.flatMap((message: any) => message.content),
    ].map((block) => "cache_control" in block);
    expect(marked).toEqual([true, false, true, false, false, false, false, true]);
    expect([messages[2].content[0].is_error, messages[4].content[0].is_error]).toEqual([
      true,
      undefined,
    ]);
  });

  test("uses the older API version only for sampling params", async () => {
    await send(MODELS.anthropic);
    await send(MODELS.anthropic, { temperature: 0 });
    expect(vendors.exchanges.map(({ headers }) => headers["anthropic-version"])).toEqual([
      "2026-10-21",
      "2023-06-01",
    ]);
  });

  test("goes on with a paused turn", async () => {
    const searching = { type: "server_tool_use", id: "s", name: "web_search", input: {} };
    vendors.script(
      reply("pause_turn", searching),
      reply("end_turn", { type: "text", text: "Found." }),
    );
    const response = await send(MODELS.anthropic, {}, search);
    expect(vendors.last.body.messages.at(-1)).toEqual({ role: "assistant", content: [searching] });
    expect([response.text(), response.toolCalls, response.usage!.providerToolUsage]).toEqual([
      "Found.",
      [],
      [{ name: "web_search", callCount: 2 }],
    ]);
  });

  test("does not hand out a call that failed its schema", async () => {
    vendors.script(
      reply("schema_enforcement_failed", { type: "tool_use", id: "a", name: "ping", input: {} }),
    );
    await expect(send(MODELS.anthropic, {}, { tools: [ping] })).rejects.toMatchObject({
      code: "schema_enforcement_failed",
    });
  });
});

describe("Gemini", () => {
  test("retries a malformed call, then fails; it is never an empty answer", async () => {
    vendors.register({ maxRetries: 1 });
    vendors.script(raw({ candidates: [{ finishReason: "MALFORMED_FUNCTION_CALL", content: {} }] }));
    await expect(send(MODELS.google)).rejects.toMatchObject({
      name: "ServerError",
      code: "MALFORMED_FUNCTION_CALL",
    });
    expect(vendors.exchanges).toHaveLength(2);
  });

  test("reads a blocked prompt, a bad key, a retry delay and a bare error in a stream", async () => {
    vendors.script(raw({ promptFeedback: { blockReason: "OTHER" } }));
    expect((await send(MODELS.google)).finishReason).toBe("refusal");
    vendors.script(
      raw(
        { error: { code: 400, message: "Bad key", details: [{ reason: "API_KEY_INVALID" }] } },
        400,
      ),
    );
    await expect(send(MODELS.google)).rejects.toThrow(llm.AuthenticationError);
    const busy = JSON.stringify(
      { error: { code: 429, message: "Busy", details: [{ retryDelay: "34.4s" }] } },
      null,
      2,
    );
    vendors.script(({ reply, frames }) => reply.end(frames({ text: "Hello" })[0] + busy));
    await expect((await new llm.Model(MODELS.google).stream("Hi")).finish()).rejects.toMatchObject({
      name: "RateLimitError",
      retryAfterMs: 34_400,
    });
  });

  test("holds calls to their schemas only where a tool insists", async () => {
    await send(MODELS.google, {}, { tools: [ping] });
    await send(MODELS.google, {}, { tools: [ping, define("a", {}, true)] });
    expect(vendors.exchanges.map(({ tools }) => tools[0]!.strict)).toEqual([false, true]);
  });

  test("keeps a model's name inside one path segment", async () => {
    await send("google/../a?key=1#b");
    expect(vendors.last.url).toBe("/v1beta/models/..%2Fa%3Fkey%3D1%23b:generateContent");
  });
});

describe("presets", () => {
  /** Answers in place of the vendor, so nothing leaves this machine. */
  const spy = () =>
    jest.fn<NonNullable<llm.ProviderOptions["fetch"]>>((url, init) =>
      fetch(vendors.origin + new URL(url).pathname, init),
    );

  test.each<[llm.ProviderId, string, string]>([
    ["openai", "OPENAI", "https://api.openai.com/v1/responses"],
    ["anthropic", "ANTHROPIC", "https://api.anthropic.com/v1/messages"],
    [
      "google",
      "GEMINI",
      "https://generativelanguage.googleapis.com/v1beta/models/m:generateContent",
    ],
    ["xai", "XAI", "https://api.x.ai/v1/responses"],
    ["openrouter", "OPENROUTER", "https://openrouter.ai/api/v1/chat/completions"],
    ["together", "TOGETHER", "https://api.together.xyz/v1/chat/completions"],
    ["groq", "GROQ", "https://api.groq.com/openai/v1/chat/completions"],
    ["deepseek", "DEEPSEEK", "https://api.deepseek.com/chat/completions"],
    ["mistral", "MISTRAL", "https://api.mistral.ai/v1/chat/completions"],
    ["ollama", "OLLAMA", "http://localhost:11434/v1/chat/completions"],
    ["azure", "AZURE_OPENAI", "https://example.openai.azure.com/openai/v1/responses"],
  ])("%s has its own address and key", async (id, variable, url) => {
    const fetch = spy();
    Object.assign(process.env, {
      [`${variable}_API_KEY`]: KEY,
      AZURE_OPENAI_ENDPOINT: "https://example.openai.azure.com/",
    });
    llm.registerProvider(id, { fetch });
    await send(`${id}/m`);
    expect(fetch.mock.calls[0]![0]).toBe(url);
    expect(JSON.stringify(fetch.mock.calls[0]![1].headers)).toContain(KEY);
  });

  test("need no registering, and name their key", async () => {
    await expect(send("groq/m")).rejects.toThrow(/Set GROQ_API_KEY/);
  });

  async function handOver(id: llm.ProviderId, ...more: string[]) {
    let messages: any[] = [];
    const fetch: llm.ProviderOptions["fetch"] = async (_url, { body }) => {
      ({ messages } = await new Response(body).json());
      return Response.json({ choices: [{ message: { content: "Done." }, finish_reason: "stop" }] });
    };
    llm.registerProvider(id, { baseUrl: vendors.origin, fetch });
    vendors.script({ calls: [["ping", {}]] });
    const first = await send(MODELS.anthropic, {}, { tools: [ping] });
    await first.resume([...(await first.executeTools()), ...more], { model: `${id}/any` });
    return messages;
  }

  test("DeepSeek gets reasoning_content on another model's calls", async () => {
    expect((await handOver("deepseek"))[1]).toMatchObject({ reasoning_content: "" });
  });

  test("Mistral never gets a user message straight after a result", async () => {
    const roles = async (...more: string[]) =>
      (await handOver("mistral", ...more)).map(({ role }) => role).join();
    expect([await roles(), await roles("And?")]).toEqual([
      "user,assistant,tool",
      "user,assistant,tool,assistant,user",
    ]);
  });

  test("Mistral gets ids of nine letters and digits, in pairs, and its own field names", async () => {
    llm.registerProvider("mistral", { baseUrl: vendors.origin });
    vendors.script({ calls: [["ping", {}]] }, { text: "Done." });
    await (
      await new llm.Model("mistral/m", { seed: 1 }).stream("Hi", { tools: [ping] })
    ).runTools();
    expect(vendors.last.body).toMatchObject({
      random_seed: 1,
      messages: [{}, {}, { tool_call_id: expect.stringMatching(/^[A-Za-z0-9]{9}$/) }],
    });
    expect(vendors.last.body).not.toHaveProperty("stream_options");
  });
});

test("a provider of your own needs one method, and streams too", async () => {
  const saying = (...chunks: llm.Chunk[]): llm.Provider => ({
    id: "echo",
    send: async (_request, emit) => chunks.forEach((chunk) => void emit(chunk)),
  });
  llm.registerProvider(
    saying(
      { type: "text_start_chunk" },
      { type: "text_chunk", delta: "Hi" },
      { type: "text_end_chunk" },
    ),
  );
  expect((await (await new llm.Model("echo/a").stream("Hi")).runTools()).text()).toBe("Hi");
  llm.registerProvider(saying({ type: "text_chunk", delta: "Hi" }));
  await expect(send("echo/a")).rejects.toThrow(/"echo" sent text_chunk out of order/);
});
