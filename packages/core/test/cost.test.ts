import { describe, expect, test } from "@jest/globals";
import { call, llm, tool } from "toolscope";
import { faults, scriptedModel } from "toolscope/testing";
import { calls, MODEL, says, useChatServer } from "../../../test/support/chat-server";
import { Project } from "../../../test/support/project";

const server = useChatServer();
const model = new llm.Model(MODEL);
/** Each request costs one dollar at `prices`. */
const usage = { prompt_tokens: 500_000, completion_tokens: 100_000 };
const prices = { [MODEL]: { input: 1, output: 5 } };
const paid = (turn: object) => ({ ...turn, usage });
const ping = llm.tool({ name: "ping", parameters: { type: "object" }, run: () => "pong" });
const failureOf = (work: Promise<unknown>) =>
  work.then(
    () => undefined,
    (error) => error,
  );

class Desk {
  @tool
  @call("mock/inner", { tools: [ping] })
  research() {
    return "Look.";
  }

  @tool
  @call("mock/inner", { prices: { "mock/inner": { input: 2, output: 10 } } })
  pricey() {
    return "Look.";
  }
}

describe("the cost of a run", () => {
  test("has its replies and sub-agents, survives saving, and starts afresh with each message", async () => {
    server.script(paid(calls(["pricey"])), paid(says("Found.")));
    const tools = [new Desk()];
    const first = await model.call("Go.", { tools, prices });
    expect(first.totalCost).toBe(1);
    const run = (await llm.restore(first.save(), { tools })).run();
    const response = await run.finish();
    expect([run.cost, response.totalCost]).toEqual([4, 4]);
    expect((await response.resume("Again.")).totalCost).toBe(1);
  });

  test("prices cached tokens and searches", async () => {
    const costAt = async (price: llm.Price, callCount = 0) => {
      const used = {
        inputTokens: 6e6,
        cacheReadTokens: 2e6,
        cacheWriteTokens: 3e6,
        providerToolUsage: [{ name: "web_search", callCount }],
      };
      const request: llm.RequestMiddleware = async (_request, next) => {
        const reply = await next();
        return { ...reply, usage: { ...reply.usage!, ...used } };
      };
      const options = { prices: { "scripted/": price }, middleware: [{ request }] };
      return (await scriptedModel(["Hi."]).call("Hi.", options)).totalCost;
    };
    expect(await costAt({ input: 1, output: 0 })).toBe(6);
    expect(await costAt({ input: 1, output: 0, cacheRead: 10, cacheWrite: 100 })).toBe(321);
    expect(await costAt({ input: 0, output: 0, webSearch: 0.5 }, 2)).toBe(1);
    expect(await costAt({ input: 0, output: 0 }, 2)).toBeNull();
  });

  test("comes from the library, for each request's own size, and after saving too", async () => {
    const library = await import("@pydantic/genai-prices");
    const { calcPrice } = library;
    llm.registerProvider("openai:completions", { scope: "anthropic/", baseUrl: server.baseUrl });
    const used = {
      prompt_tokens: 150_000,
      completion_tokens: 1000,
      prompt_tokens_details: { cached_tokens: 50_000 },
    };
    server.script({ ...calls(["ping"]), usage: used }, { ...says("Done."), usage: used });
    const first = await new llm.Model("anthropic/claude-sonnet-4-5").call("Go.", { tools: [ping] });
    const response = await (await llm.restore(first.save(), { tools: [ping] })).runTools();
    const each = calcPrice(
      { input_tokens: 150_000, output_tokens: 1000, cache_read_tokens: 50_000 },
      "claude-sonnet-4-5",
    );
    expect(response.totalCost).toBeCloseTo(2 * each!.total_price, 10);
    expect(() => llm.usePriceLibrary({} as never)).toThrow(llm.UsageError);
    llm.usePriceLibrary(library);
  });

  test.each([
    ["openai/gpt-5-mini:completions", expect.any(Number)],
    ["openai/no-such-model", null],
    ["ollama/gpt-5-mini", null],
    // The library lists it without a price.
    ["google/gemma-3", null],
  ])("of %s is %p", async (id, cost) => {
    const scope = `${id.split("/")[0]}/`;
    llm.registerProvider("openai:completions", { scope, baseUrl: server.baseUrl });
    server.script(paid(says("Hi.")));
    expect((await new llm.Model(id).call("Hi.")).totalCost).toEqual(cost);
  });

  test("stays unknown after a reply with no usage, or a stream that broke off", async () => {
    server.script(calls(["ping"]), paid(says("Done.")));
    const first = await model.call("Go.", { tools: [ping], prices });
    expect((await first.runTools()).totalCost).toBeNull();
    expect((await llm.restore(first.save(), { tools: [ping] })).totalCost).toBeNull();

    const broken = scriptedModel([{ text: "Half", error: new Error("Cut.") }]);
    const run = (await broken.stream("Go.", { prices: { "scripted/": prices[MODEL] } })).run();
    await failureOf(run.finish());
    expect(run.cost).toBeNull();
  });

  test("is that of the fallback that answered", async () => {
    server.script(paid(says("Hi.")));
    const down = scriptedModel([faults.rateLimit()]);
    const retrying = llm.retryModel(down, { maxRetries: 0, fallbackModels: [MODEL] });
    expect((await retrying.call("Hi.", { prices })).totalCost).toBe(1);
  });

  test("can be recorded and replayed for calls inside a tool", async () => {
    const inner = llm.tool({
      name: "ping",
      parameters: { type: "object" },
      run: async (_args: unknown, ctx: llm.Context) => (await model.call("Hi.", { ctx })).text(),
    });
    let record: string | undefined;
    const replay: llm.ToolMiddleware = async ({ nestedUsage }, next) => {
      if (!record) {
        const output = await next();
        record = JSON.stringify([output, nestedUsage.total, nestedUsage.charges]);
        return output;
      }
      const [output, total, charges] = JSON.parse(record);
      nestedUsage.add(total, charges);
      return new llm.ToolOutput(output);
    };
    for (const _time of [1, 2]) {
      server.script(paid(calls(["ping"])), paid(says("Done.")));
      const first = await model.call("Go.", {
        tools: [inner],
        prices,
        middleware: [{ tool: replay }],
      });
      expect((await first.runTools()).totalCost).toBe(3);
    }
  });
});

describe("maxCostUsd", () => {
  test("stops a run, tells onLimit, is saved, and can be raised", async () => {
    server.script(paid(calls(["ping"])));
    const limits: unknown[] = [];
    const code = {
      tools: [ping],
      middleware: [{ onLimit: (error: unknown) => limits.push(error) }],
    };
    const first = await model.call("Go.", { ...code, prices, maxCostUsd: 2.5 });
    const error = await failureOf(first.runTools());
    expect(error).toBeInstanceOf(llm.CostBudgetError);
    expect(error).toMatchObject({ cost: 3, maxCostUsd: 2.5 });
    expect(error.message).toMatch(/\$3 of its \$2.5.*higher maxCostUsd/);
    expect(limits).toEqual([error]);

    const loaded = await llm.restore(error.response.save(), code);
    await expect(loaded.resume(await loaded.executeTools())).rejects.toThrow(llm.CostBudgetError);
    expect(server.requests).toHaveLength(3);
    server.script(paid(says("Done.")));
    expect((await loaded.runTools({ maxCostUsd: 10 })).totalCost).toBe(4);
  });

  test("is shared with sub-agents, which go on from where they stopped", async () => {
    server.script(paid(calls(["research"])), paid(calls(["ping"])));
    const options = { tools: [new Desk()], prices: { "mock/": prices[MODEL] }, maxCostUsd: 3 };
    const first = await model.call("Go.", options);
    const error = await failureOf(first.runTools());
    expect([error.name, error.cost, error.response === first]).toEqual([
      "CostBudgetError",
      3,
      true,
    ]);
    server.script(paid(says("Done.")));
    expect((await first.runTools({ maxCostUsd: 9 })).totalCost).toBe(5);
  });

  test.each([{}, { prices, summarizeWith: "mock/inner" }])(
    "refuses before the first request where a price is unknown: %j",
    async (options) => {
      const error = await failureOf(model.call("Go.", { ...options, maxCostUsd: 1 }));
      expect(error).toMatchObject({ name: "CostBudgetError", cost: null });
      expect(error.message).toMatch(/prices: \{ "mock\/\w+"/);
      expect(server.requests).toEqual([]);
    },
  );

  test("stops the outer run before a sub-agent with no price asks", async () => {
    server.script(paid(calls(["research"])));
    const first = await model.call("Go.", { tools: [new Desk()], prices, maxCostUsd: 9 });
    await expect(first.runTools()).rejects.toThrow(/"mock\/inner" is unknown/);
    expect(server.requests).toHaveLength(1);
  });

  test("stops where no usage is reported", async () => {
    server.script(calls(["ping"]));
    const first = await model.call("Go.", { tools: [ping], prices, maxCostUsd: 9 });
    await expect(first.runTools()).rejects.toThrow(/no usage/);
  });

  test.each([
    { maxCostUsd: 0 },
    { maxCostUsd: "1" },
    { prices: { model: { input: 1, output: 1 } } },
    { prices: { "a/b": { input: 1 } } },
    { prices: { "a/b": { input: -1, output: 1 } } },
    { prices: { "a/b": { input: 1, output: 1, cached: 1 } } },
  ])("%j is refused", (options) =>
    expect(model.call("Hi.", options as never)).rejects.toThrow(/has an invalid/),
  );
});

test("the library is loaded only for a cost, and bundled only where the app gives it", async () => {
  const app = (setUp: string) => `const { llm } = require("toolscope"); ${setUp}
    const usage = { inputTokens: 1e5, outputTokens: 0 };
    const request = ({ modelId }) => ({ id: "", modelId, usage, message: llm.messages.assistant("Hi.") });
    const isLoaded = () => Object.keys(require.cache ?? {}).some((file) => file.includes("genai-prices"));
    new llm.Model("openai/gpt-5-mini").call("Hi.", { middleware: [{ request }] }).then((response) =>
      console.log(response.save() && isLoaded(), response.totalCost > 0));`;
  const project = new Project(
    {
      "plain.js": app(""),
      "given.js": app('llm.usePriceLibrary(require("@pydantic/genai-prices"));'),
      "build.js": `require("esbuild").buildSync({ entryPoints: ["plain.js", "given.js"], bundle: true, platform: "node", outdir: "out" });`,
    },
    ["esbuild", "@pydantic"],
  );
  expect(await project.output("node", ["plain.js"])).toBe("false true\n");
  await project.output("node", ["build.js"]);
  project.remove("node_modules");
  expect(await project.output("node", ["out/plain.js"])).toBe("false false\n");
  expect(await project.output("node", ["out/given.js"])).toBe("false true\n");
}, 60_000);
