import { inspect } from "node:util";
import { afterEach, describe, expect, jest, test } from "@jest/globals";
import { llm } from "toolscope";
import {
  calls,
  ChatServer,
  completion,
  KEY,
  MODEL,
  says,
  type Turn,
  useChatServer,
  wireCall,
} from "../../../test/support/chat-server";

const server = useChatServer();
const ask = (model = MODEL, params?: llm.Params) =>
  new llm.Model(model, params).call("Hi", { tools: [echo] });
const failure = (model?: string) =>
  ask(model).then(
    () => undefined,
    (error) => error,
  );
const register = (options: llm.ProviderOptions) =>
  llm.registerProvider("openai:completions", {
    scope: "mock/",
    baseUrl: server.baseUrl,
    maxRetries: 0,
    ...options,
  });
const echo = llm.tool({
  name: "echo",
  parameters: { type: "object", properties: { n: { type: "number" } } },
  run: ({ n }) => n,
});
const status =
  (code: number, body: unknown, headers = {}): Turn =>
  (_request, reply) =>
    reply.writeHead(code, headers).end(typeof body === "string" ? body : JSON.stringify(body));

afterEach(() => {
  delete process.env.OPENAI_API_KEY;
  delete process.env.OPENAI_BASE_URL;
  jest.restoreAllMocks();
});

describe("the registry", () => {
  test.each([
    ["mock/meta-llama/Llama-3.3:70b:free", "meta-llama/Llama-3.3:70b:free"],
    ["mock/ft:gpt-4o:org::id", "ft:gpt-4o:org::id"],
    ["mock/gpt-4o:completions", "gpt-4o"],
    ['mock/"quoted"', '"quoted"'],
  ])("sends %s as %s", async (id, name) => {
    expect((await ask(id)).modelId).toBe(id);
    expect(server.last.model).toBe(name);
  });

  test("sends the bearer key and extra headers to the base URL", async () => {
    register({
      baseUrl: `${server.baseUrl}/?api-version=1`,
      apiKey: ` ${KEY}\r\n`,
      headers: { "X-Team": "a" },
    });
    await ask();
    expect(server.requests[0]).toMatchObject({
      url: "/v1/chat/completions?api-version=1",
      headers: {
        authorization: `Bearer ${KEY}`,
        "x-team": "a",
        "content-type": "application/json",
      },
    });
  });

  test("prefers the longest scope, and cuts whole segments only", async () => {
    register({ scope: ["mock/team/", "mock/gpt-5"], apiKey: "special" });
    for (const id of ["mock/team/a", "mock/gpt-5-mini", "mock/b"]) await ask(id);
    expect(server.requests.map(({ body, headers }) => [body.model, headers.authorization])).toEqual(
      [
        ["a", "Bearer special"],
        ["gpt-5-mini", "Bearer special"],
        ["b", `Bearer ${KEY}`],
      ],
    );
  });

  test("serves openai/ from the environment as it is at each request", async () => {
    process.env.OPENAI_BASE_URL = server.baseUrl;
    const error = await failure("openai/gpt-5-mini:completions");
    expect(error).toBeInstanceOf(llm.MissingAPIKeyError);
    expect(error.message).toMatch(/Set OPENAI_API_KEY/);
    process.env.OPENAI_API_KEY = KEY;
    await ask("openai/gpt-5-mini:completions");
    expect(server.requests).toMatchObject([{ headers: { authorization: `Bearer ${KEY}` } }]);
  });

  test("never gives the environment's key to another host", async () => {
    process.env.OPENAI_API_KEY = KEY;
    register({});
    await ask();
    expect(server.requests[0]!.headers.authorization).toBeUndefined();
    register({ apiKey: undefined });
    expect(await failure()).toBeInstanceOf(llm.MissingAPIKeyError);
  });

  test("names the remedy for an unknown model, provider or address", async () => {
    const error = await failure("acme/large");
    expect(error).toBeInstanceOf(llm.NoRegisteredProviderError);
    expect(error.message).toMatch(
      /"acme\/large".*llm\.registerProvider\("openai:completions", \{ scope: "acme\/"/,
    );
    expect(() => llm.registerProvider("acme" as never)).toThrow(
      /no provider "acme". Use one of: openai/,
    );
    expect(() => register({ baseUrl: undefined })).toThrow(/empty baseUrl/);
    expect(() => register({ baseURL: "x" } as never)).toThrow(/no option "baseURL".*baseUrl/);
    register({ baseUrl: "localhost:11434" });
    expect((await failure()).message).toMatch(/not an http or https URL/);
    expect(await failure("mock/gpt-5:responses")).toBeInstanceOf(llm.FeatureNotSupportedError);
  });
});

describe("params", () => {
  const params = { temperature: 0, topP: 0.5, maxTokens: 9, seed: 1, stopSequences: ["x"] };

  test("go out under OpenAI's names", async () => {
    await ask("mock/gpt-4o", params);
    expect(server.last).toMatchObject({
      temperature: 0,
      top_p: 0.5,
      max_tokens: 9,
      seed: 1,
      stop: ["x"],
    });
  });

  test("that a reasoning model refuses are dropped with a warning", async () => {
    const warn = jest.spyOn(console, "warn").mockImplementation(() => {});
    await ask("mock/openai/gpt-5-mini", params);
    expect(Object.keys(server.last).sort()).toEqual([
      "max_completion_tokens",
      "messages",
      "model",
      "seed",
      "tools",
    ]);
    expect(warn).toHaveBeenCalledWith(expect.stringContaining("does not take temperature"));
  });
});

describe("a reply", () => {
  test.each([
    [completion({ content: "Par" }, "length"), "Par", "max_tokens"],
    [completion({ content: null, refusal: "No." }), "No.", "refusal"],
    [completion({ content: "" }, "content_filter"), "", "refusal"],
    [
      completion({ content: [{ type: "thinking" }, { type: "text", text: "Łódź 🚲" }] }),
      "Łódź 🚲",
      null,
    ],
  ])("gives its text and finish reason (%#)", async (body, text, finishReason) => {
    server.script(body);
    const response = await ask();
    expect([response.text(), response.finishReason, response.usage]).toEqual([
      text,
      finishReason,
      null,
    ]);
  });

  test("may start with a byte-order mark and arrive byte by byte", async () => {
    server.script((_request, reply) => {
      for (const byte of Buffer.from(`\uFEFF${JSON.stringify(says("🚲"))}`))
        reply.write(Buffer.of(byte));
      reply.end();
    });
    expect((await ask()).text()).toBe("🚲");
  });

  test("counts reasoning tokens that xAI reports apart", async () => {
    const usage = {
      prompt_tokens: 1,
      completion_tokens: 2,
      total_tokens: 13,
      completion_tokens_details: { reasoning_tokens: 10 },
    };
    server.script(completion({ content: "a" }, "stop", { usage }));
    expect((await ask()).usage).toMatchObject({ outputTokens: 12, totalTokens: 13 });
  });

  test("with empty, absent or repeated ids gets distinct ones, even under finish_reason stop", async () => {
    const tool_calls = ["", null, "c", "c"].map((id, n) => wireCall("echo", { n }, id));
    server.script(completion({ tool_calls }), says("Done."));
    const response = await ask();
    await response.runTools();
    const minted = expect.stringMatching(/^[a-z0-9]{9}$/);
    expect(response.toolCalls.map(({ id }) => id)).toEqual([minted, minted, "c", minted]);
    expect(server.results).toEqual(["0", "1", "2", "3"]);
  });

  test("with broken arguments does not poison the history", async () => {
    server.script(calls(["echo", '{"n": A']), says("Done."));
    const response = await ask();
    expect((await response.runTools()).text()).toBe("Done.");
    expect(response.toolCalls[0]!.args).toBe('{"n": A');
  });

  test("has its reasoning state sent back to the same model only", async () => {
    const signed = { ...wireCall("echo"), extra_content: { google: { thought_signature: "S" } } };
    server.script(completion({ reasoning_content: "hmm", tool_calls: [signed] }), says("Done."));
    const { messages } = await (await ask()).runTools();
    expect(server.last.messages[1]).toMatchObject({
      reasoning_content: "hmm",
      tool_calls: [signed],
    });
    await new llm.Model("mock/other").call(messages);
    expect(JSON.stringify(server.last)).not.toMatch(/hmm|thought_signature/);
  });
});

describe.each([
  ["Node's client", {}],
  ["fetch", { fetch }],
])("over %s", (_client, transport) => {
  const fail = (turn: Turn, options: llm.ProviderOptions = {}) => {
    register({ apiKey: KEY, ...transport, ...options });
    server.script(turn);
    return failure();
  };

  test("a tool loop runs", async () => {
    register(transport);
    server.script(calls(["echo", { n: 1 }]), says("Done."));
    expect((await (await ask()).runTools()).text()).toBe("Done.");
  });

  test.each([
    [400, llm.BadRequestError],
    [401, llm.AuthenticationError],
    [402, llm.APIError],
    [403, llm.PermissionError],
    [404, llm.NotFoundError],
    [422, llm.BadRequestError],
    [429, llm.RateLimitError],
    [529, llm.ServerError],
  ])("status %i is a typed error that hides the key", async (statusCode, ErrorClass) => {
    const error = await fail(
      status(
        statusCode,
        { error: { message: `Bad ${KEY}.`, code: "why" } },
        { "x-request-id": "req_1" },
      ),
    );
    expect(error.constructor).toBe(ErrorClass);
    expect(error).toBeInstanceOf(llm.LLMError);
    expect(error).toMatchObject({
      name: ErrorClass.name,
      statusCode,
      code: "why",
      requestId: "req_1",
      provider: "openai:completions",
    });
    expect(error.message).toContain("Bad [redacted].");
    expect(inspect(error, { depth: 9, showHidden: true })).not.toContain("CANARY");
  });

  test.each<[Turn, unknown, RegExp]>([
    [{ error: { code: 429, message: "busy" } }, llm.RateLimitError, /busy/],
    [completion({ content: "" }, "error"), llm.ServerError, /Try again/],
    [status(400, { message: "Mistral's way" }), llm.BadRequestError, /Mistral's way/],
    [status(404, { error: "no model" }), llm.NotFoundError, /no model/],
    [status(502, "<html>Bad gateway</html>"), llm.ServerError, /an HTML page/],
    [status(200, "<!doctype html>"), llm.ResponseValidationError, /HTML page.*baseUrl/],
    [
      status(200, '{"choices": [{"mess'),
      llm.ResponseValidationError,
      /not answer in the provider's protocol/,
    ],
    [{ choices: [] }, llm.ResponseValidationError, /baseUrl/],
    [completion({ tool_calls: [null] }), llm.ResponseValidationError, /baseUrl/],
    [
      (_request, reply) => reply.end(Buffer.alloc(65 * 1024 * 1024)),
      llm.ResponseValidationError,
      /more than \d+ bytes/,
    ],
    [
      (_request, reply) => void reply.write("{", () => reply.destroy()),
      llm.ConnectionError,
      /connection to .* failed/,
    ],
  ])("a bad reply is a typed error (%#)", async (turn, ErrorClass, message) => {
    const error = await fail(turn);
    expect(error).toBeInstanceOf(ErrorClass);
    expect(error.message).toMatch(message);
  });

  test("a silent server times out", async () => {
    expect(await fail(() => {}, { timeoutMs: 30 })).toBeInstanceOf(llm.TimeoutError);
  });

  test("a closed port is a ConnectionError, and a redirect is not followed", async () => {
    const other = new ChatServer();
    await other.start();
    const redirected = await fail(
      status(307, "", { location: `${other.baseUrl}/chat/completions` }),
    );
    expect(redirected.message).toMatch(/Redirects are not followed/);
    expect(other.requests).toEqual([]);
    other.stop();
    const error = await fail(says(""), { baseUrl: other.baseUrl });
    expect(error).toBeInstanceOf(llm.ConnectionError);
    expect(error.cause.code).toBe("ECONNREFUSED");
  });

  test("a key with a line break is refused without being quoted", async () => {
    const error = await fail(says(""), { apiKey: "sk-CANARY\nmore" });
    expect(error.message).toMatch(/line break/);
    expect(inspect(error)).not.toContain("CANARY");
  });
});

test("no inspected object shows the key", async () => {
  const response = await ask();
  expect(
    inspect([response, response.toolkit, new llm.Model(MODEL)], { depth: null, showHidden: true }) +
      JSON.stringify(response),
  ).not.toContain("CANARY");
  register({
    apiKey: KEY,
    fetch: (_url, init) => Promise.reject(Object.assign(new Error(`No ${KEY}`), { init })),
  });
  expect(inspect(await failure(), { depth: null })).not.toContain("CANARY");
});

test("connections are kept alive, and one that the server has closed is replaced", async () => {
  await ask();
  const before = server.connections;
  await ask();
  expect(server.connections).toBe(before);
  server.script((_request, reply) => void reply.destroy(), says("Again."));
  expect((await ask()).text()).toBe("Again.");
});
