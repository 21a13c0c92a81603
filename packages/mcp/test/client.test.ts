import { inspect } from "node:util";
import { describe, expect, jest, test } from "@jest/globals";
import { sseClient, stdioClient, streamableHttpClient } from "@toolscope/mcp";
import * as fc from "fast-check";
import { llm } from "toolscope";
import { clientOf, listen, listing, run } from "./support";
import { PNG } from "./support/shop";

const namesOf = (tools: llm.Tool[]) => tools.map(({ name }) => name);
const text = (said: string) => ({ type: "text", text: said });

describe("listing", () => {
  test("reads every page", async () => {
    const client = await clientOf({
      "tools/list": ({ cursor = "0" }) => ({
        tools: [{ name: `tool${cursor}` }],
        nextCursor: cursor === "2" ? undefined : String(Number(cursor) + 1),
      }),
    });
    expect(namesOf(await client.listTools())).toEqual(["tool0", "tool1", "tool2"]);
  });

  test.each([
    ["repeats", () => "same"],
    ["is always new", (cursor: string) => `${Number(cursor) + 1}`],
  ])("gives up on a cursor that %s", async (_how, next) => {
    const client = await clientOf({
      "tools/list": ({ cursor = "0" }) => ({ tools: [], nextCursor: next(cursor) }),
    });
    await expect(client.listTools()).rejects.toThrow(/list of tools that does not end/);
  });

  test("reports an unusable tool and keeps the rest, unless it was asked for", async () => {
    const client = await clientOf(
      listing(
        { name: "list", inputSchema: { type: "array" } },
        { name: "lost", inputSchema: { properties: { a: { $ref: "#/nowhere" } } } },
        "good",
      ),
    );
    const warn = jest.spyOn(process, "emitWarning").mockImplementation(() => {});
    expect(namesOf(await client.listTools())).toEqual(["good"]);
    expect(namesOf(await client.listTools({ exclude: ["list", "lost"] }))).toEqual(["good"]);
    expect(warn.mock.calls.map(([message]) => message)).toEqual([
      expect.stringMatching(/"list", which cannot be used.*object schema/),
      expect.stringMatching(/"lost", which cannot be used.*leads nowhere/),
    ]);
    warn.mockRestore();
    await expect(client.listTools({ include: ["lost"] })).rejects.toThrow(llm.SchemaError);
  });

  test("on revision 2026-07-28, says where a list breaks the protocol", async () => {
    const complete = { resultType: "complete", ttlMs: 0, cacheScope: "private" };
    const client = await clientOf({
      "server/discover": () => ({
        ...complete,
        supportedVersions: ["2026-07-28"],
        capabilities: { tools: {} },
      }),
      "tools/list": () => ({ ...complete, tools: [{ name: "a", inputSchema: { type: "array" } }] }),
    });
    await expect(client.listTools()).rejects.toThrow(
      /"tools", 0, "inputSchema".*correct the server/,
    );
  });

  test.each([
    [{ include: ["b"] }, /no tool named "b".*names: a\./],
    [{ exclude: ["b"] }, /no tool named "b"/],
    [{ overrides: { b: {} } }, /no tool named "b"/],
    [{ overrides: { a: { parameters: {} } } }, /override of "a" has no option "parameters"/],
    [{ timeout: 5 }, /listTools has no option "timeout"/],
    [{ prefix: "my.server" }, /invalid prefix/],
    [{ write: true }, /invalid write/],
    [{ authorize: undefined }, /authorize: undefined/],
    [{ authorize: undefined, overrides: { a: { authorize: () => true } } }, /Give a function/],
  ])("refuses the options %j", async (options, message) => {
    const client = await clientOf(listing("a"));
    await expect(client.listTools(options as never)).rejects.toThrow(message);
  });
});

describe("names", () => {
  test("are prefixed, cleaned or replaced", async () => {
    const client = await clientOf(listing("files.read", "a.b", "a_b", "old"));
    const tools = await client.listTools({ prefix: "x_", overrides: { old: { name: "new" } } });
    expect(namesOf(tools)).toEqual([
      "x_files_read",
      expect.stringMatching(/^x_a_b_[\da-f]{8}$/),
      "x_a_b",
      "new",
    ]);
  });

  test("of any kind become distinct, whatever their order, and lead to the original", async () => {
    let listed: string[] = [];
    const client = await clientOf({ "tools/list": () => listing(...listed)["tools/list"]() });
    const name = fc.oneof(
      fc.string({ unit: "grapheme", maxLength: 4 }),
      fc.string({ unit: fc.constantFrom("a", ".", "_", "1", "n".repeat(62)), maxLength: 3 }),
      fc.constantFrom("constructor", "__proto__"),
    );
    const lists = fc.uniqueArray(name, { maxLength: 6 });
    await fc.assert(
      fc.property(lists, fc.constantFrom("", "p_"), async (names, prefix) => {
        listed = names;
        const tools = await client.listTools({ prefix });
        const outputs = await Promise.all(tools.map((tool) => run(tools, tool.name)));
        expect(outputs.map(({ modelText }) => JSON.parse(modelText).name)).toEqual(names);
        listed = names.toReversed();
        expect(namesOf(await client.listTools({ prefix })).reverse()).toEqual(namesOf(tools));
      }),
      { seed: 1, numRuns: 60 },
    );
  });
});

test.each<[string, object, unknown, unknown]>([
  ["a tuple", { items: [{ type: "string" }], additionalItems: false }, ["a"], ["a", 1]],
  [
    "a reference into a tuple",
    { items: [{ type: "string" }, { $ref: "#/properties/value/items/0" }] },
    ["a", "b"],
    ["a", 1],
  ],
  ["definitions", { $ref: "#/definitions/Count" }, 1, "1"],
  ["an exclusive flag", { minimum: 1, exclusiveMinimum: true }, 2, 1],
  ["nullable", { type: "string", nullable: true, required: true }, null, 1],
  ["a foreign pattern", { type: "string", pattern: "(?P<id>\\-)" }, "-", 1],
  ["null keywords", { type: "object", properties: null, required: null }, { a: 1 }, 1],
  ["a free-form object", { type: "object", properties: {} }, { a: 1 }, 1],
  ["an undeclared requirement", { properties: { a: {} }, required: ["b"] }, { b: 1 }, { a: 1 }],
])("a schema with %s validates as its author meant", async (_what, value, good, bad) => {
  const inputSchema = {
    $schema: "http://json-schema.org/draft-07/schema#",
    properties: { value, unset: { type: "string", default: null } },
    required: ["value"],
    definitions: { Count: { type: "integer" } },
  };
  const tools = await (await clientOf(listing({ name: "a", inputSchema }))).listTools();
  const sent = JSON.parse((await run(tools, "a", { value: good })).modelText);
  expect(sent.arguments).toEqual({ value: good });
  expect((await run(tools, "a", { value: bad })).error).toBeInstanceOf(llm.ToolArgumentsError);
});

test.each<[object, unknown]>([
  [{ content: [text("a"), text("b")] }, "a\nb"],
  [{ content: [] }, "(no content)"],
  [{ content: [text('{ "n": 1 }')], structuredContent: { n: 1 } }, { n: 1 }],
  [{ content: [text("long")], structuredContent: { result: "long" } }, { result: "long" }],
  [{ content: [text("Found one.")], structuredContent: { n: 1 } }, 'Found one.\n{"n":1}'],
  [
    { content: [text("a"), { type: "image", data: PNG, mimeType: "image/jpeg" }] },
    ["a", llm.Image.fromBytes(Buffer.from(PNG, "base64"))],
  ],
  [
    { content: [{ type: "image", data: btoa("<svg/>"), mimeType: "image/svg+xml" }] },
    "(image/svg+xml content, which cannot be shown)",
  ],
  [
    { content: [{ type: "audio", data: "AAAA", mimeType: "audio/wav" }] },
    "(audio/wav content, which cannot be shown)",
  ],
  [{ content: [{ type: "resource", resource: { uri: "a:b", text: "c" } }] }, "Resource a:b:\nc"],
])("content %# becomes a result", async (answer, result) => {
  const client = await clientOf({ ...listing("a"), "tools/call": () => answer });
  expect((await run(await client.listTools(), "a")).output).toEqual(result);
});

test("safety options hold for all tools and for each, before the server is called", async () => {
  const called = jest.fn(() => ({ content: [] }));
  const reader = { name: "read", annotations: { readOnlyHint: true } };
  const client = await clientOf({ ...listing(reader, "drop"), "tools/call": called });
  const tools = await client.listTools<string[]>({
    authorize: ({ ctx }) => ctx.deps.includes("user"),
    overrides: ({ annotations }) =>
      annotations?.readOnlyHint
        ? undefined
        : { write: "confirm", authorize: ({ ctx }) => ctx.deps.includes("admin") },
  });
  const errorOf = async (name: string, deps: string[], approve?: () => boolean) =>
    (await run(tools, name, {}, { ctx: new llm.Context({ deps }), approve })).error?.name;

  expect(await errorOf("read", [])).toBe("ToolUnauthorizedError");
  expect(await errorOf("drop", ["admin"])).toBe("ToolUnauthorizedError");
  expect(await errorOf("drop", ["user"])).toBe("ToolUnauthorizedError");
  expect(await errorOf("drop", ["user", "admin"])).toBe("ToolDeniedError");
  expect(called).not.toHaveBeenCalled();
  expect(await errorOf("read", ["user"])).toBeUndefined();
  expect(await errorOf("drop", ["user", "admin"], () => true)).toBeUndefined();
});

test("the SDK's own time limit does not cut a call short", async () => {
  const client = await clientOf({
    ...listing("a"),
    "tools/call": () => (jest.advanceTimersByTime(100_000), { content: [text("In time.")] }),
  });
  const tools = await client.listTools({ timeoutMs: 120_000 });
  jest.useFakeTimers({ doNotFake: ["nextTick", "queueMicrotask", "setImmediate"] });
  const output = await run(tools, "a").finally(() => jest.useRealTimers());
  expect(output.output).toBe("In time.");
});

describe("failures", () => {
  const headers = { authorization: "Bearer s3cret-token" };

  test.each<[object, RegExp]>([
    [{ isError: true, content: [text("Bad s3cret-token.")] }, /^Bad \[redacted\]\.$/],
    [{ isError: true, content: [] }, /gave no reason/],
    [{ error: { code: -32602, message: "No such city" } }, /No such city/],
    [{ error: { code: -32603, message: "at db.js, s3cret-token" } }, /^Tool "a" failed\.$/],
    [{ status: 401, body: "Bearer s3cret-token has expired" }, /^Tool "a" failed\.$/],
    [{ hangUp: true }, /outcome is unknown/],
  ])("%j is an error without the token", async (answer, notice) => {
    const client = await clientOf({ ...listing("a"), "tools/call": () => answer }, { headers });
    const output = await run(await client.listTools(), "a");
    expect(output.error).toBeInstanceOf(llm.ToolExecutionError);
    expect(output.modelText).toMatch(notice);
    expect(inspect([output, client], { depth: 20, showHidden: true })).not.toMatch("s3cret");
  });

  test.each([streamableHttpClient, sseClient])("%p sends headers and hides them", async (open) => {
    const seen = new Set<unknown>();
    const url = await listen((request, response) => {
      seen.add(request.headers.authorization);
      response.writeHead(401).end(`${request.headers.authorization} at ${request.url}`);
    });
    const error = await open(`${url}?key=s3cret-key`, { headers }).catch((thrown) => thrown);
    expect([...seen]).toEqual([headers.authorization]);
    expect(error).toMatchObject({ name: "MCPError", status: 401 });
    expect(error.message).toMatch(/127\.0\.0\.1.*Check the credentials/);
    expect(inspect(error, { depth: 20 })).not.toMatch("s3cret");
  });

  test.each([streamableHttpClient, sseClient])("%p gives up on silence", async (open) => {
    const url = await listen(() => {});
    await expect(open(url, { readTimeoutMs: 50 })).rejects.toThrow(/failed to connect/);
  });

  test("wrong options are refused before connecting, without their values", async () => {
    const url = await listen(() => {});
    const errors = await Promise.all(
      [
        sseClient(url, { readTimeoutSeconds: 5 } as never),
        streamableHttpClient(url, { headers: { key: "s3cret\nx" } }),
        streamableHttpClient(url, { headers: { key: undefined as never } }),
        streamableHttpClient(url.replace("//", "//me:s3cret@")),
        stdioClient("s3cret" as never),
        stdioClient({} as never),
      ].map((opening) => opening.catch((thrown: unknown) => thrown)),
    );
    for (const error of errors) expect(error).toBeInstanceOf(llm.UsageError);
    expect(inspect(errors)).not.toMatch("s3cret");
  });
});
