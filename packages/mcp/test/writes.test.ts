import { describe, expect, test } from "@jest/globals";
import { type ListToolsOptions, streamableHttpClient, streamableHttpHandler } from "@toolscope/mcp";
import { llm } from "toolscope";
import { scriptedModel } from "toolscope/testing";
import { z } from "zod";
import { clientOf, closedAfterTest, listen, listing, run } from "./support";

describe("a remote tool", () => {
  test.each<[object | undefined, ListToolsOptions, string]>([
    [{ destructiveHint: true }, {}, "confirmed"],
    [{ readOnlyHint: false }, {}, "confirmed"],
    [{ readOnlyHint: false, destructiveHint: false }, {}, "write"],
    [{ readOnlyHint: true, destructiveHint: true }, {}, "read"],
    [undefined, {}, "read"],
    [{ destructiveHint: true }, { overrides: { a: { write: "idempotent" } } }, "write"],
    [{ destructiveHint: true }, { overrides: { a: { readOnly: true } } }, "read"],
    [undefined, { write: "confirm", overrides: { a: { readOnly: true } } }, "read"],
  ])("with %j and the options %j is a %s one", async (annotations, options, kind) => {
    const tools = await (await clientOf(listing({ name: "a", annotations }))).listTools(options);
    const { error } = await run(tools, "a");
    const write = error instanceof llm.ToolDeniedError ? "confirmed" : "write";
    expect(tools[0]!.isWrite ? write : "read").toBe(kind);
  });

  test("whose connection breaks keeps the reply's other writes from starting", async () => {
    let calls = 0;
    const client = await clientOf({
      ...listing("a"),
      "tools/call": () => (calls++, { hangUp: true }),
    });
    const tools = await client.listTools({ write: "idempotent", prefix: "db_" });
    const model = scriptedModel([{ toolCalls: [{ name: "db_a" }, { name: "db_a" }] }]);
    const outputs = await (await model.call("Go.", { tools })).executeTools();
    expect([calls, ...outputs.map(({ error }) => error)]).toMatchObject([
      1,
      { started: true },
      { started: false },
    ]);
  });

  test.each([
    ['[{"type":"text","text":"{\\"id\\":7301948265510400123}"}]', /^{"id":7301948265510400123}$/],
    ["[]", /too large to be read exactly/],
  ])("never passes a rounded integer on, with the content %s", async (content, told) => {
    const result = {
      content: JSON.parse(content),
      structuredContent: JSON.parse('{"id":7301948265510400123}'),
    };
    const tools = await (
      await clientOf({ ...listing("a"), "tools/call": () => result })
    ).listTools();
    expect((await run(tools, "a")).modelText).toMatch(told);
  });
});

describe.each(["auto", "legacy"] as const)("our server, with protocol %s", (protocol) => {
  test("does not ask about a write inside a tool, since the answer would run that tool again", async () => {
    const pay = llm.tool({
      name: "pay",
      parameters: { type: "object" },
      write: "confirm",
      run: () => "paid",
    });
    const model = scriptedModel(
      ({ toolOutputs: [output] }) => output?.modelText ?? { toolCalls: [{ name: "pay" }] },
    );
    const clerk = llm.tool(
      llm.call(model, { tools: [pay] }, () => "Go."),
      { name: "clerk" },
    );
    const url = await listen(closedAfterTest(await streamableHttpHandler([clerk])));
    const client = closedAfterTest(
      await streamableHttpClient(url, { protocol, elicit: () => ({ action: "accept" }) }),
    );
    expect((await run(await client.listTools(), "clerk")).modelText).toMatch(
      /denied.*inside a tool/,
    );
    expect(model.requests).toHaveLength(2);
  });

  async function serve(tool: llm.Tool) {
    const url = await listen(closedAfterTest(await streamableHttpHandler([tool])));
    return async (user: string) => {
      const headers = { authorization: `Bearer ${user}` };
      const elicit = () => ({ action: "accept" }) as const;
      const { session } = closedAfterTest(
        await streamableHttpClient(url, { protocol, headers, elicit }),
      );
      return async () =>
        JSON.stringify(await session.callTool({ name: tool.name, arguments: { amount: 1 } }));
    };
  }

  test("holds a client's writes behind one that timed out, and gives its repeat the same key", async () => {
    const keys: string[] = [];
    let release!: () => void;
    const connect = await serve(
      llm.tool({
        name: "charge",
        parameters: z.object({ amount: z.number() }),
        write: "idempotent",
        timeoutMs: 50,
        run: (_args, ctx) =>
          keys.push(ctx.idempotencyKey) > 1 || new Promise<void>((resolve) => (release = resolve)),
      }),
    );
    const [ada, ben] = [await connect("ada"), await connect("ben")];
    expect(await ada()).toContain("outcome is unknown");
    expect(await ada()).toContain("still running");
    await ben();
    release();
    await ada();
    await ada();
    expect(keys.map((key) => key === keys[0])).toEqual([true, false, true, false]);
  });

  test("does not run a write on other values than its user was shown", async () => {
    let count = 0;
    const parameters = z.object({ amount: z.number().transform((amount) => amount + ++count) });
    const connect = await serve(
      llm.tool({ name: "pay", parameters, write: "confirm", run: () => "paid" }),
    );
    expect(await (await connect("ada"))()).toContain("no longer come out as they were shown");
  });
});
