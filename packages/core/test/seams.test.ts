import "reflect-metadata";
import { afterEach, expect, test } from "@jest/globals";
import { call, llm, tool } from "toolscope";
import { addHost, ProviderRegistry } from "toolscope/integration";
import { faults, scriptedModel } from "toolscope/testing";

const removers: (() => void)[] = [];
afterEach(() => removers.splice(0).forEach((remove) => remove()));

/** What NestJS's @UseGuards leaves behind. */
const Guarded = (target: object, _key?: string, descriptor?: PropertyDescriptor) =>
  Reflect.defineMetadata("__guards__", [class {}], descriptor?.value ?? target);

class Desk {
  log: string[] = [];
  @tool async read(ms: number) {
    await new Promise((resolve) => setTimeout(resolve, ms));
    return ms;
  }
  @tool({ write: "idempotent" }) write(name: string) {
    return this.log.push(name);
  }
  @tool({ write: "confirm" }) pay() {
    return "paid";
  }
  @tool @Guarded guarded() {
    return this.log.push("guarded");
  }
  @call("own/model", { tools: [Desk] }) ask() {
    return llm.ask("Go.");
  }
}

const propose = (calls: [string, object?][], options: llm.RequestOptions) =>
  scriptedModel([{ toolCalls: calls.map(([name, args]) => ({ name, args })) }]).call(
    "Go.",
    options,
  );

test("a method with NestJS's guards never runs where nothing can run them", async () => {
  @Guarded
  class Whole {
    @tool inGuardedClass() {}
  }
  const desk = new Desk();
  const response = await propose([["guarded"], ["inGuardedClass"]], { tools: [desk, new Whole()] });
  const loose = await new llm.Toolkit([desk]).execute({ ...response.toolCalls[0]! });
  for (const { error } of [...(await response.executeTools()), loose]) {
    expect(error).toBeInstanceOf(llm.ToolUnauthorizedError);
    expect(String(error!.cause)).toContain("ToolscopeModule");
  }
  expect(desk.log).toEqual([]);
});

test("a class that lists its own tools while it is being decorated loses no tool or guard", async () => {
  const ListsEarly = (target: object, _key: string) =>
    void llm.toolsOf(target.constructor as any, "first");
  @Guarded
  class Early {
    @ListsEarly @tool first() {}
    @ListsEarly @tool second() {}
  }
  const outputs = await (
    await propose([["first"], ["second"]], { tools: [new Early()] })
  ).executeTools();
  expect(outputs.map(({ error }) => error?.name)).toEqual([
    "ToolUnauthorizedError",
    "ToolUnauthorizedError",
  ]);
});

test("a host supplies providers, instances and a check of each method", async () => {
  const [desk, providers] = [new Desk(), new ProviderRegistry()];
  providers.register(
    scriptedModel([{ toolCalls: [{ name: "guarded" }, { name: "pay" }] }]).provider,
    { scope: "own/" },
  );
  const authorize = ({ toolCall, self, Class }: any) =>
    toolCall.name === "guarded" && self === desk && Class === Desk;
  removers.push(
    addHost((self) => self && { providers, authorize, factoryOf: () => async () => desk }),
  );

  const outputs = await (await new Desk().ask()).executeTools();
  expect(outputs.map(({ error }) => error?.name)).toEqual([undefined, "ToolUnauthorizedError"]);
  expect(desk.log).toEqual(["guarded"]);
  await expect(llm.model("own/model").call("Go.")).rejects.toThrow(llm.NoRegisteredProviderError);
  await expect(propose([], { tools: [Desk] })).rejects.toThrow(/List an instance/);
});

test("schedule sees a reply's calls at once and in order, and writes keep their order whatever it waits for", async () => {
  const [desk, seen] = [new Desk(), [] as string[]];
  async function schedule(...[{ toolCall }, next]: Parameters<llm.ToolMiddleware>) {
    const position = seen.push(toolCall.args);
    await new Promise((resolve) => setTimeout(resolve, 40 / position));
    return next();
  }
  const calls: [string, object][] = [
    ["write", { name: "a" }],
    ["read", { ms: 9 }],
    ["write", { name: "b" }],
    ["read", { ms: 0 }],
  ];
  const response = await propose(calls, {
    tools: [desk],
    middleware: [{ schedule }],
    maxConcurrentTools: 1,
  });
  const running = response.executeTools();
  expect(seen).toEqual(calls.map(([, args]) => JSON.stringify(args)));
  await running;
  expect(desk.log).toEqual(["a", "b"]);
});

test("confirm decides where there is no approve, and can pass", async () => {
  const decides: llm.Middleware = {
    confirm: async ({ pending, decide }) => decide(pending[0]!.id, { approved: true }),
  };
  const pay = async (middleware: llm.Middleware[], options = {}) =>
    (
      await (await propose([["pay"]], { tools: [new Desk()], middleware })).executeTools(options)
    )[0]!.modelText;
  expect(await pay([decides, { confirm: () => undefined }])).toBe("paid");
  expect(await pay([decides], { approve: () => false })).toContain("denied");
  await expect(pay([{ confirm: async () => undefined }])).rejects.toThrow(
    llm.ApprovalRequiredError,
  );
});

test("an observer sees one origin, the failed tries and the limit that stops a loop", async () => {
  const seen: unknown[] = [];
  const origins = new Set<llm.Origin>();
  removers.push(
    llm.use({
      request: (request, next) =>
        next().finally(
          () => (origins.add(request.origin), seen.push(request.retryFailures.length)),
        ),
      tool: (run, next) => (origins.add(run.origin), next()),
      onLimit: (error, origin) => (origins.add(origin), seen.push(error.name)),
    }),
  );
  const turn = { toolCalls: [{ name: "read", args: { ms: 0 } }] };
  const response = await scriptedModel([faults.server(), turn, turn]).call("Go.", {
    tools: [new Desk()],
    maxToolRounds: 1,
  });
  await expect(response.runTools()).rejects.toThrow(llm.ToolLoopLimitError);
  expect([seen, origins.size]).toEqual([[1, 0, "ToolLoopLimitError"], 1]);
});
