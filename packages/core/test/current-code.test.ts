import { cpSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "@jest/globals";
import { call, llm, retry, tool } from "toolscope";
import { faults, scriptedModel } from "toolscope/testing";
import { Project, ROOT } from "../../../test/support/project";
import { execute, sleep } from "../../../test/support/tools";
import { MODELS, useVendors } from "../../../test/support/vendors";

const server = useVendors();
const toolOf = (name: string, properties = {}, options = {}) =>
  llm.tool({ name, parameters: { type: "object", properties }, run: () => name, ...options });
const CHANGED = { more: { type: "string" } };

class Support {
  constructor(readonly config: { model: llm.Model; tools: object[] }) {}

  @retry({ maxRetries: 7 })
  @call((self) => self.config.model, {
    temperature: 0,
    tools: async (self) => (await sleep(1), self.config.tools),
  })
  help(question: string, options: llm.AskOptions = {}) {
    return this.build(question, options);
  }

  @call((self) => self.config.model)
  async viaHelpers(question: string) {
    return sleep(1).then(async () => this.build(question, {}));
  }

  build(question: string, options: llm.AskOptions) {
    return llm.ask(question, options);
  }
}

test("a call takes its model and tools from configuration, and its ask from any helper", async () => {
  const model = scriptedModel(() => "Hi.");
  const support = new Support({ model, tools: [toolOf("a")] });
  await support.help("Go.", { tools: async () => [toolOf("b")] });
  expect(model.lastRequest).toMatchObject({ toolNames: ["a", "b"], params: { temperature: 0 } });
  expect((await support.viaHelpers("Go.")).text()).toBe("Hi.");
  expect(llm.callOf(support, "help").defaultModel.modelId).toBe(model.modelId);
  await expect(new Support({} as never).viaHelpers("Go.")).rejects.toThrow(/not a model id/);
});

describe("restoring from a call", () => {
  async function saved(options?: llm.AskOptions) {
    const model = scriptedModel([{ toolCalls: [{ name: "open" }, { name: "fresh" }] }]);
    return (
      await new Support({
        model,
        tools: ["open", "changed", "gone"].map((name) => toolOf(name)),
      }).help("Go.", options)
    ).save();
  }
  const callWith = (tools: object[], model = scriptedModel(["Hi."])) =>
    llm.callOf(new Support({ model, tools }), "help");

  test("goes on with its model, tools and retries, but runs only what was offered", async () => {
    const model = scriptedModel(["Hi."]);
    const call = callWith([toolOf("open"), toolOf("changed", CHANGED), toolOf("fresh")], model);
    const again = await llm.restore((await llm.restore(await saved(), { call })).save(), { call });
    expect((await again.runTools()).retryConfig?.maxRetries).toBe(7);
    expect(model.lastRequest).toMatchObject({
      toolNames: ["open", "changed", "fresh"],
      toolOutputs: [{ result: "open" }, { error: expect.any(llm.ToolNotFoundError) }],
    });
  });

  test("takes its authorize, middleware and format", async () => {
    const seen: unknown[] = [];
    const middleware: llm.Middleware[] = [
      { request: (request, next) => (seen.push(request.origin.name), next()) },
    ];
    const options = {
      tools: [toolOf("open")],
      authorize: () => false,
      middleware,
      format: llm.format<number>(),
    };
    const call = llm.call(scriptedModel([{ answer: 4 }]), options, function newer() {
      return "Go.";
    });
    const response = await llm.restore(await saved(), { call });
    expect((await response.executeTools())[0]!.error).toBeInstanceOf(llm.ToolUnauthorizedError);
    expect([(await response.runTools()).parse(), seen]).toEqual([4, ["newer"]]);
  });

  test("refuses a change to a tool that has an open call, and to drop what the body gave", async () => {
    await expect(
      llm.restore(await saved(), { call: callWith([toolOf("open", CHANGED)]) }),
    ).rejects.toThrow(/"open" has other parameters/);
    await expect(llm.restore(await saved(), { call: callWith([]) })).rejects.toThrow(
      /"open" is missing/,
    );
    const [call, authorize] = [callWith([toolOf("open")]), () => true];
    await expect(llm.restore(await saved({ authorize }), { call })).rejects.toThrow(
      /authorize from llm.ask/,
    );
    expect(
      (await llm.restore(await saved({ authorize }), { call, authorize })).toolCalls,
    ).toHaveLength(2);
    await expect(llm.restore(await saved(), { call: (() => {}) as never })).rejects.toThrow(
      /llm.callOf/,
    );
  });
});

describe("a stream that did not finish is saved with the text that came", () => {
  test("where it was cut, and that text is never an answer", async () => {
    const model = scriptedModel([
      { text: '{"output":1}', toolCalls: [{ name: "a" }], error: faults.connection() },
    ]);
    const options = { tools: [toolOf("a")], format: llm.format<number>() };
    const stream = await model.stream("Go.", options);
    await expect(stream.finish()).rejects.toThrow(llm.ConnectionError);
    const loaded = await llm.restore(stream.save(), options);
    expect([loaded.text(), loaded.toolCalls, loaded.finishReason]).toEqual([
      '{"output":1}',
      [],
      "interrupted",
    ]);
    expect(() => loaded.parse()).toThrow(/cut off/);
    await expect(loaded.run().finish()).rejects.toThrow(/interrupted.*resume/);
  });

  test.each(Object.values(MODELS))(
    "where it was stopped before any, and goes on at %s",
    async (model) => {
      const stream = await scriptedModel([{ text: "x".repeat(500) }]).stream("First.");
      const empty = { ...(stream.abort(), stream.toJSON()) };
      (empty.messages as object[])[1] = { ...empty.messages[1], content: [] };
      server.script({ text: "Hi." });
      expect((await (await llm.restore(empty)).resume("Second.", { model })).text()).toBe("Hi.");
      expect(JSON.stringify(server.last.body)).not.toMatch(/"(content|parts)":(\[\]|null|"")/);
    },
  );

  test("and one that had no text yet goes on without being saved, too", async () => {
    const model = scriptedModel([
      { toolCalls: [{ name: "a" }], error: faults.connection() },
      "Hi.",
    ]);
    await (await (await model.stream("First.")).resume("Second.")).finish();
    expect(model.lastRequest.messages.map(({ role }) => role)).toEqual(["user", "user"]);
  });

  test("in a later reply of a run", async () => {
    const model = scriptedModel([{ toolCalls: [{ name: "a" }] }, { text: Array(5_000).fill("x") }]);
    const run = (await model.stream("Go.", { tools: [toolOf("a")] })).run();
    for await (const _text of run.textStream()) break;
    const loaded = await llm.restore(run.response.save(), { tools: [toolOf("a")] });
    expect([loaded.messages.length, loaded.finishReason]).toEqual([4, "interrupted"]);
    expect(loaded.text()).toMatch(/^x+$/);
  });
});

test("a saved response opens with params that would now be refused", async () => {
  const saved = (await scriptedModel(["Hi."]).call("Go.")).toJSON();
  const model = { ...saved.model, params: { maxTokens: -1 } };
  expect((await llm.restore({ ...saved, model }, { retry: {} })).params).toEqual(model.params);
});

test("llm.prefixed renames tools, and they keep their checks", async () => {
  class Orders {
    @tool find(id: number) {
      return id;
    }
    @tool({ write: "confirm" }) cancel() {}
  }
  const tools = [llm.prefixed("eu_", [new Orders()]), llm.prefixed("us_", new Orders())];
  expect(new llm.Toolkit(tools).tools.map(({ name }) => name)).toEqual([
    "eu_find",
    "eu_cancel",
    "us_find",
    "us_cancel",
  ]);
  expect((await execute(tools, "us_find", { id: 4 })).result).toBe(4);
  expect((await execute(tools, "us_find", { id: "4" })).modelText).toContain(
    '"us_find" did not run',
  );
  expect((await execute(tools, "eu_cancel")).error).toBeInstanceOf(llm.ToolDeniedError);
  expect(() => new llm.Toolkit(llm.prefixed("a b", [new Orders()]))).toThrow(
    /cannot be a tool's name/,
  );
});

test.each<[() => unknown, RegExp]>([
  [() => llm.model("a/b", { temperature: "hot" as never }), /invalid temperature/],
  [() => llm.call("a/b", { maxTokens: -5 }), /invalid maxTokens/],
  [() => llm.model("a/b", { thinking: {} as never }), /invalid level/],
  [() => llm.ask("a", { ctx: { deps: {} } as never }), /invalid ctx.*llm.Context/],
  [() => llm.ask("a", { authorize: true as never }), /invalid authorize/],
  [() => llm.ask("a", { signal: new AbortController() as never }), /invalid signal/],
  [() => llm.use({ request: "log" as never }), /invalid request/],
  [() => llm.registerProvider("openai", { stallTimeoutMs: 0 }), /invalid stallTimeoutMs/],
  [() => toolOf("a", {}, { strict: "yes" }), /invalid strict/],
])("an option's value is checked (%#)", (attempt, message) => expect(attempt).toThrow(message));

test("tools, errors and calls from a second installed copy are recognised", async () => {
  const project = new Project(
    {
      "node_modules/library/index.js": `const { llm } = require("toolscope");
        const parameters = { type: "object" };
        const fail = llm.tool({ name: "fail", parameters, run() { throw new llm.ToolError("Out of stock."); } });
        const pay = llm.tool({ name: "pay", parameters, write: "confirm", run: () => "paid" });
        const { scriptedModel } = require("toolscope/testing");
        const inner = scriptedModel([{ text: "Inner.", usage: { inputTokens: 5 } }]);
        const ask = llm.tool({ name: "ask", parameters, run: (_args, ctx) => inner.call("Go.", { ctx }) });
        module.exports = { llm, tools: [fail, new llm.Toolkit([pay, ask])] };`,
      "main.js": `const { llm } = require("toolscope");
        const library = require("library");
        const toolCalls = ["fail", "pay", "ask"].map((name) => ({ name }));
        (async () => {
          const response = await require("toolscope/testing").scriptedModel([{ toolCalls }]).call("Go.", { tools: library.tools });
          const pending = response.pendingApprovals.map(({ name }) => name);
          const outputs = await response.executeTools({ approve: () => true });
          class Own extends llm.ToolError {}
          const error = new library.llm.RateLimitError("", { provider: "" });
          const kinds = [llm.APIError, llm.RateLimitError, llm.ServerError].map((Class) => error instanceof Class);
          console.log(JSON.stringify([llm === library.llm, pending, outputs.map(({ modelText }) => modelText), response.totalUsage.totalTokens,
            kinds, new llm.ToolError("") instanceof Own, new Own("") instanceof library.llm.ToolError]));
        })();`,
    },
    ["reflect-metadata", "@cfworker", "@streamparser"],
  );
  for (const part of ["dist", "package.json"])
    cpSync(
      join(ROOT, "packages/core", part),
      project.path(`node_modules/library/node_modules/toolscope/${part}`),
      { recursive: true },
    );
  expect(JSON.parse(await project.output("node", ["main.js"]))).toEqual([
    false,
    ["pay"],
    ["Out of stock.", "paid", "Inner."],
    5,
    [true, true, false],
    false,
    true,
  ]);
});

test("a prompt whose tools are async has no toolkit before it runs", () => {
  const prompt = llm.prompt({ tools: async () => [] }, () => "Hello.");
  expect(() => prompt.toolkit).toThrow(/async function. Read response.toolkit/);
});
