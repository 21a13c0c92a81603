import { describe, expect, jest, test } from "@jest/globals";
import { call, llm, tool } from "toolscope";
import { calls, MODEL, says, useChatServer } from "../../../test/support/chat-server";
import { execute, sleep, toolCall } from "../../../test/support/tools";
import { as, Bank, type Session } from "./fixtures/bank";

const server = useChatServer();
const offered = () => server.last.tools?.map((each: any) => each.function.name);
const guarded = (authorize: llm.Authorize, run = jest.fn()) =>
  llm.tool({ name: "work", parameters: { type: "object" }, authorize, run });

describe("a tool's authorize", () => {
  test("gets the service, the context, and the values that the tool will use", async () => {
    const seen: unknown[] = [];
    class Payments {
      @tool({ authorize: (request) => seen.push(request) > 0 })
      pay(at: Date, amount = 500) {
        return amount;
      }
    }
    const payments = new Payments();
    const toolkit = new llm.Toolkit([payments]);
    await toolkit.execute(as("ada"), toolCall("pay", { at: "bad" }));
    expect(seen).toEqual([]);
    expect(
      (await toolkit.execute(as("ada"), toolCall("pay", { at: "1970-01-01T00:00:00Z" }))).output,
    ).toBe(500);
    const [{ self, ctx, args }] = seen as [llm.ToolRequest];
    expect([self === payments, ctx.deps, args]).toEqual([
      true,
      { user: "ada" },
      { at: new Date(0), amount: 500 },
    ]);
  });

  test.each<[() => unknown, string]>([
    [() => false, "."],
    [async () => false, "."],
    [() => "yes", "."],
    [() => undefined, "."],
    [() => Promise.reject(new Error("MARKER")), "."],
    [() => Promise.reject(new llm.ToolError("Ask a manager.")), ": Ask a manager."],
  ])("denies on anything but true (%#)", async (authorize, ending) => {
    const run = jest.fn();
    const output = await execute(guarded(authorize as llm.Authorize, run), "work");
    expect(output.error).toBeInstanceOf(llm.ToolUnauthorizedError);
    expect(output.modelText).toBe(
      `Tool "work" did not run, because this call is not authorized${ending}`,
    );
    expect(run).not.toHaveBeenCalled();
  });

  test("that never answers does not hang the loop", async () => {
    const hanging = llm.tool({
      name: "work",
      parameters: { type: "object" },
      timeoutMs: 10,
      authorize: () => new Promise(() => {}),
      run() {},
    });
    expect((await execute(hanging, "work")).modelText).toMatch(
      /was not started: its checks took over 10 ms/,
    );
  });

  test("cannot be lost to a typo, or to an override that repeats @tool", async () => {
    expect(() => guarded(undefined as never)).toThrow(/authorize: undefined/);
    expect(() => llm.tool(() => 1, { write: true as never })).toThrow(/"confirm", "idempotent"/);
    class Branch extends Bank {
      @tool override refund(ctx: Session, amount: number) {
        return super.refund(ctx, amount);
      }
    }
    const refund = (user: string) =>
      new llm.Toolkit([new Branch()]).execute(as(user), toolCall("refund", { amount: 1 }));
    expect((await refund("eve")).error).toBeInstanceOf(llm.ToolUnauthorizedError);
    expect((await refund("ada")).error).toBeInstanceOf(llm.ToolDeniedError);
  });
});

describe("a call's authorize", () => {
  class Desk extends Bank {
    @call(MODEL, {
      tools: (self) => [self],
      authorize: ({ toolCall }) => toolCall.name !== "email",
    })
    ask(_ctx: Session, authorize?: llm.Authorize) {
      return llm.ask("Go.", { authorize });
    }
  }

  test("covers every round and every way of running a call", async () => {
    const desk = new Desk();
    server.script(
      calls(["balance"]),
      calls(["email", { to: "a" }], ["email", { to: "b" }], ["email", { to: "c" }]),
    );
    const first = await desk.ask(as("ada"));
    const second = await first.resume(await first.executeTools());
    const [a, b, c] = second.toolCalls;
    const outputs = [
      await second.toolkit.execute({ ...a! }),
      await new llm.Toolkit([desk]).execute(b!),
      await second.toolkit.get(c!).execute(c!),
    ];
    outputs.push(await second.toolkit.execute(toolCall("email", { to: "d" })));
    expect(outputs.map(({ error }) => error?.name)).toEqual(Array(4).fill("ToolUnauthorizedError"));
    expect(desk.log).toEqual(["balance"]);
  });

  test("is added to by the body's, not replaced", async () => {
    const desk = new Desk();
    server.script(calls(["email", { to: "a" }], ["balance"]));
    await (await desk.ask(as("ada"), ({ toolCall }) => toolCall.name === "email")).executeTools();
    expect(desk.log).toEqual([]);
  });
});

describe("which tools are offered", () => {
  test("can depend on the user, and a hidden one does not run", async () => {
    class Desk extends Bank {
      @call(MODEL, { tools: (self, ctx) => (ctx.deps.user === "ada" ? [self] : [self.balance]) })
      ask(_ctx: Session) {
        return llm.ask("Go.");
      }
    }
    const desk = new Desk();
    server.script(calls(["email", { to: "a" }]));
    const response = await desk.ask(as("eve"));
    expect(offered()).toEqual(["balance"]);
    expect((await new llm.Toolkit([desk]).execute(response.toolCalls[0]!)).error).toBeInstanceOf(
      llm.ToolNotFoundError,
    );
    expect(desk.log).toEqual([]);
  });

  test("can change between rounds", async () => {
    const bank = new Bank();
    server.script(calls(["balance"]), calls(["balance"], ["email", { to: "a" }]), says("Done."));
    const first = await new llm.Model(MODEL).call("Go.", { tools: llm.toolsOf(bank, "balance") });
    await first.runTools({ tools: () => llm.toolsOf(bank, "email") });
    expect([offered(), bank.log]).toEqual([["email"], ["balance", "email a"]]);
    expect(first.toolkit.tools.map(({ name }) => name)).toEqual(["balance"]);
  });
});

describe("toolChoice", () => {
  const start = (toolChoice: llm.ToolChoice, bank = new Bank()) =>
    new llm.Model(MODEL).call("Go.", { tools: [bank], toolChoice });

  test.each<[llm.ToolChoice, unknown, string[]]>([
    ["auto", "auto", ["balance", "email a"]],
    ["required", "required", ["balance", "email a"]],
    ["none", "none", []],
    [{ name: "balance" }, { type: "function", function: { name: "balance" } }, ["balance"]],
  ])("%j binds its one request, even if the model ignores it", async (choice, sent, ran) => {
    const bank = new Bank();
    server.script(calls(["balance"], ["email", { to: "a" }]), says("Done."));
    const answer = await (await start(choice, bank)).runTools();
    await answer.resume("More.", { toolChoice: choice });
    expect(server.requests.map(({ body }) => body.tool_choice)).toEqual([sent, undefined, sent]);
    expect(bank.log).toEqual(ran);
  });

  test("that cannot be met fails before any request", async () => {
    await expect(start({ name: "wipe" })).rejects.toThrow(/"wipe" cannot be met.*balance, email/);
    await expect(start("balance" as never)).rejects.toThrow(/\{ name \}/);
    await expect(new llm.Model(MODEL).call("Go.", { toolChoice: "required" })).rejects.toThrow(
      llm.UsageError,
    );
    expect(server.requests).toEqual([]);
  });
});

describe("the context", () => {
  class Mirror {
    @tool({
      authorize: async ({ ctx, args }) => (
        await sleep(Math.random() * 5),
        ctx.deps.user === args.claimed
      ),
    })
    async whoAmI(ctx: Session, claimed: string) {
      await sleep(Math.random() * 5);
      return ctx.deps.user;
    }
    @call(MODEL, { tools: (self) => [self] })
    ask(ctx: Session) {
      return llm.ask(ctx.deps.user);
    }
  }
  const echoing = ({ body: { messages } }: any) =>
    messages.length < 5
      ? calls(["whoAmI", { claimed: messages[0].content }])
      : says(`${messages[2].content} ${messages[4].content}`);

  test("of a thousand concurrent loops on one service never mix", async () => {
    server.script(echoing);
    const mirror = new Mirror();
    const users = Array.from({ length: 1000 }, (_, index) => `user${index}`);
    const answers = await Promise.all(
      users.map(async (user) => (await (await mirror.ask(as(user))).runTools()).text()),
    );
    expect(answers).toEqual(users.map((user) => `${user} ${user}`));
  });

  test("can be passed at each step, as in Python", async () => {
    server.script(echoing);
    const first = await new llm.Model(MODEL).call("ada", { tools: [new Mirror()] });
    const second = await first.resume(as("ada"), await first.executeTools(as("ada")));
    expect((await second.runTools()).text()).toBe("ada ada");
  });
});

test("a guard is not lost by wrapping a tool again, or by copying a call", async () => {
  const inner = llm.tool(function refund() {}, { write: "confirm" });
  expect(() => (llm.tool as any).call(llm, inner, {})).toThrow(/is a tool already/);

  server.script(calls(["balance"]));
  const { toolkit, toolCalls } = await new llm.Model(MODEL).call("Go.", {
    tools: [new Bank()],
    authorize: () => false,
  });
  const copy = { ...toolCalls[0]! };
  expect((await toolkit.get(copy).execute(copy)).error).toBeInstanceOf(llm.ToolUnauthorizedError);
});

test("an authorize that fails once refuses the call, rather than pausing after other tools ran", async () => {
  let asked = 0;
  const flaky = llm.tool({
    name: "work",
    parameters: { type: "object" },
    write: "confirm",
    authorize: () => ++asked !== 2,
    run() {},
  });
  server.script(calls(["work"]));
  const response = await new llm.Model(MODEL).call("Go.", { tools: [flaky] });
  expect((await response.executeTools({ approve: () => true }))[0]!.error).toBeInstanceOf(
    llm.ToolUnauthorizedError,
  );
});

test("a Context subclass keeps its private members", async () => {
  class Tenant extends llm.Context<null> {
    #name = "acme";
    name() {
      return this.#name;
    }
  }
  const who = llm.tool((ctx: Tenant) => [ctx.name(), ctx instanceof Tenant, ctx.signal.aborted]);
  expect((await who.execute(new Tenant({ deps: null }), toolCall("who"))).output).toEqual([
    "acme",
    true,
    false,
  ]);
});
