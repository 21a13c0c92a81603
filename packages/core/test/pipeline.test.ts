import { afterEach, beforeEach, describe, expect, jest, test } from "@jest/globals";
import { llm, tool } from "toolscope";
import {
  calls,
  completion,
  MODEL,
  says,
  useChatServer,
  wireCall,
} from "../../../test/support/chat-server";
import { execute, faultsOf, toolCall, toolNamed } from "../../../test/support/tools";

const server = useChatServer();

interface Line {
  sku: string;
  /** @integer @minimum 1 */
  quantity: number;
  gift?: boolean;
}

type Expression = { left: Expression; op: "add" } | { left: Expression; op: "multiply" } | number;

let ran: unknown[] = [];
beforeEach(() => void (ran = []));
afterEach(() => void jest.useRealTimers());

class Shop {
  @tool order(lines: Line[], limit = 5, note?: string | null) {
    ran.push({ lines, limit, note });
  }
  @tool purge(filter?: string) {
    ran.push(filter);
  }
  @tool store(data: unknown) {
    ran.push(data);
  }
  @tool evaluate(expression: Expression) {
    ran.push(expression);
  }
  wipe() {
    ran.push("wiped");
  }
}

const returning = (make: () => unknown, timeoutMs?: number) =>
  llm.tool({ name: "work", parameters: { type: "object" }, run: make, timeoutMs });

describe("the name", () => {
  test.each(["wipe", "order", "constructor", "__proto__", "toString", "", "a b"])(
    "%j was not offered, so nothing runs",
    async (name) => {
      server.script(calls([name, { lines: [] }]), says("Sorry."));
      const response = await new llm.Model(MODEL).call("Go.", {
        tools: llm.toolsOf(new Shop(), "purge"),
      });
      expect(() => response.toolkit.get(response.toolCalls[0]!)).toThrow(llm.ToolNotFoundError);
      expect((await response.executeTools())[0]!.error).toBeInstanceOf(llm.ToolNotFoundError);
      await response.runTools();
      expect(server.results).toEqual([`There is no tool named "${name}". Use one of: purge.`]);
      expect(ran).toEqual([]);
    },
  );

  test("tool.execute refuses a call to another tool", async () => {
    const output = await toolNamed(new Shop(), "purge").execute(toolCall("order"));
    expect(output.error).toBeInstanceOf(llm.ToolNotFoundError);
    expect(ran).toEqual([]);
  });
});

describe("the arguments", () => {
  test("every fault is told by its path, and nothing is coerced", async () => {
    const lines = [
      { sku: 7, quantity: 0 },
      { quantity: 1.5, colour: "red" },
    ];
    const output = await execute(new Shop(), "order", { lines, limit: "3", "a b": 1 });
    expect(output.error).toBeInstanceOf(llm.ToolArgumentsError);
    expect(output.modelText.split("\n")).toEqual([
      'Tool "order" did not run, because its arguments are invalid:',
      "- lines[0].sku: must be string, not number",
      "- lines[0].quantity: 0 is less than 1",
      "- lines[1].sku: is required",
      "- lines[1].quantity: must be integer, not number",
      "- lines[1].colour: is not declared; leave it out",
      "- limit: must be number, not string",
      '- ["a b"]: is not declared; leave it out',
      "Correct them and call it again.",
    ]);
    expect(ran).toEqual([]);
  });

  test("null means absent only where the parameter is optional and cannot be null", async () => {
    await execute(new Shop(), "order", {
      lines: [{ sku: "a", quantity: 1, gift: null }],
      limit: null,
      note: null,
    });
    expect(ran).toStrictEqual([{ lines: [{ sku: "a", quantity: 1 }], limit: 5, note: null }]);
    expect(faultsOf(await execute(new Shop(), "order", { lines: null }))).toEqual([
      { path: "lines", message: "must be array, not null" },
    ]);
    expect(faultsOf(await execute(new Shop(), "purge", { other: null }))).toMatchObject([
      { path: "other" },
    ]);
  });

  test.each([
    ['{"data": [1,', /valid JSON/],
    ["[]", /a JSON object/],
    ["null", /a JSON object/],
    ['{"data": 1e999}', /data: is too large/],
    ['{"data": {"__proto__": {"admin": true}}}', /data\.__proto__: is not allowed/],
    [`{"data": ${"[".repeat(100_000)}${"]".repeat(100_000)}}`, /more than 64 levels/],
    [`{"data": "${"é".repeat(600_000)}"}`, /at most 1048576 bytes/],
    ['{"data": 1, "\\ud800": 1}', /is not declared/],
  ])("unsafe text is refused whatever the schema (%#)", async (args, message) => {
    expect((await execute(new Shop(), "store", args)).modelText).toMatch(message);
    expect(ran).toEqual([]);
  });

  test("a great many faults make a short message", async () => {
    const few = await execute(new Shop(), "order", { lines: Array(100).fill(1) });
    expect(few.modelText).toMatch(/and 80 more/);
    const keys = Object.fromEntries(Array.from({ length: 90_000 }, (_, index) => [index, 1]));
    expect((await execute(new Shop(), "purge", keys)).modelText.length).toBeLessThan(2000);
    expect(ran).toEqual([]);
  });

  test("a deep tagged union is checked along one branch", async () => {
    const nest = (leaf: unknown) =>
      Array.from({ length: 60 }).reduce((left) => ({ left, op: "multiply" }), leaf);
    expect((await execute(new Shop(), "evaluate", { expression: nest(1) })).error).toBeNull();
    expect(
      faultsOf(
        await execute(new Shop(), "evaluate", { expression: nest({ left: 1, op: "divide" }) }),
      ),
    ).toEqual([
      { path: `expression${".left".repeat(60)}.op`, message: 'must be one of ["add","multiply"]' },
    ]);
  });

  test("blank arguments mean none", async () => {
    server.script(calls(["purge", ""]), says("Done."));
    await (await new llm.Model(MODEL).call("Go.", { tools: [new Shop()] })).runTools();
    expect(ran).toEqual([undefined]);
  });

  test.each([
    ["length", {}],
    ["content_filter", {}],
    ["tool_calls", { usage: { prompt_tokens: 1, completion_tokens: 20 } }],
  ])("a call cut off by %s never runs, though the one before it does", async (finish, rest) => {
    const tool_calls = [wireCall("purge", { filter: "old" }, "a"), wireCall("purge", "", "b")];
    server.script(completion({ tool_calls }, finish, rest));
    const response = await new llm.Model(MODEL, { maxTokens: 20 }).call("Go.", {
      tools: [new Shop()],
    });
    expect((await response.executeTools())[1]!.modelText).toMatch(/cut off/);
    expect((await response.toolkit.execute(response.toolCalls[1]!)).error).toBeInstanceOf(
      llm.ToolArgumentsError,
    );
    expect(ran).toEqual(["old"]);
  });
});

describe("the timeout", () => {
  test("aborts the signal and tells the model that the outcome is unknown", async () => {
    let signal!: AbortSignal;
    class Slow {
      @tool({ timeoutMs: 10 }) wait(ctx: llm.Context) {
        signal = ctx.signal;
        return new Promise((_resolve, reject) =>
          signal.addEventListener("abort", () => reject(new Error("late"))),
        );
      }
    }
    expect(toolNamed(new Slow(), "wait").parameters.properties).toEqual({});
    const output = await execute(new Slow(), "wait");
    expect(output.error).toBeInstanceOf(llm.ToolTimeoutError);
    expect(output.modelText).toMatch(/within 10 ms, so its outcome is unknown/);
    expect(signal.reason).toBe(output.error);
  });

  test("is 60 seconds by default, and leaves no timer behind", async () => {
    jest.useFakeTimers();
    const settled = jest.fn();
    void execute(
      returning(() => new Promise(() => {})),
      "work",
    ).then(settled);
    await jest.advanceTimersByTimeAsync(59_999);
    expect(settled).not.toHaveBeenCalled();
    await jest.advanceTimersByTimeAsync(1);
    expect(settled).toHaveBeenCalledWith(
      expect.objectContaining({ error: expect.any(llm.ToolTimeoutError) }),
    );

    await execute(
      returning(async () => 1),
      "work",
    );
    expect(jest.getTimerCount()).toBe(0);
  });
});

describe("the result", () => {
  test.each([
    ['say "hi"', 'say "hi"'],
    [{ a: [1, null] }, '{"a":[1,null]}'],
    [undefined, "null"],
    [[Number.NaN, -Infinity], '["NaN","-Infinity"]'],
    [
      {
        failed: Object.assign(new Error("SECRET"), {
          sql: "SECRET",
          toJSON: () => ({ key: "SECRET" }),
        }),
      },
      '{"failed":"An error occurred."}',
    ],
    [new llm.ToolError("Sold out."), "Sold out."],
    [
      { at: new Date(0), big: 2n ** 64n },
      '{"at":"1970-01-01T00:00:00.000Z","big":"18446744073709551616"}',
    ],
    [[new Set([1]), new Map([["a", 1]]), new Map([[1, 2]])], '[[1],{"a":1},[[1,2]]]'],
  ])("is sent as JSON, or as it is for a string (%#)", async (value, text) => {
    const output = await execute(
      returning(() => value),
      "work",
    );
    expect([output.modelText, output.result, output.error]).toEqual([text, value, null]);
  });

  test("is fixed when the tool returns", async () => {
    const state = { count: 1 };
    const output = await execute(
      returning(() => state),
      "work",
    );
    state.count = 2;
    expect(output.modelText).toBe('{"count":1}');
  });

  test("past 1 MiB stays with the app", async () => {
    const exact = "x".repeat(1024 * 1024);
    expect(
      (
        await execute(
          returning(() => exact),
          "work",
        )
      ).modelText,
    ).toBe(exact);

    const large = "é".repeat(512 * 1024 + 1);
    server.script(calls(["work"]), says("Done."));
    const response = await new llm.Model(MODEL).call("Go.", { tools: [returning(() => large)] });
    const outputs = await response.executeTools();
    await response.resume(outputs);
    expect(outputs[0]!.output).toBe(large);
    expect(server.results).toEqual([
      expect.stringMatching(/^Tool "work" ran, but its result was too large/),
    ]);
  });

  test.each([
    [[Promise.resolve(1)], /await that/],
    [new Set([1]).values(), /collect that/],
    [{ query: new URLSearchParams("a=1") }, /URLSearchParams/],
  ])("that JSON would empty is a failure (%#)", async (value, remedy) => {
    expect(
      (
        await execute(
          returning(() => value),
          "work",
        )
      ).error!.message,
    ).toMatch(remedy);
  });

  test("that is a response gives its answer, not its conversation", async () => {
    const inner = () =>
      new llm.Model(MODEL).call([llm.messages.system("SECRET")], { tools: [new Shop()] });
    expect((await execute(returning(inner), "work")).modelText).toBe("Done.");
    expect(
      (
        await execute(
          returning(async () => ({ inner: await inner() })),
          "work",
        )
      ).modelText,
    ).toBe('{"inner":"Done."}');
    server.script(calls(["purge"]));
    expect((await execute(returning(inner), "work")).error!.message).toMatch(/runTools/);
  });

  test("with a cycle says that the tool ran", async () => {
    const cycle: any = {};
    cycle.secret = cycle;
    const output = await execute(
      returning(() => cycle),
      "work",
    );
    expect(output.modelText).toBe('Tool "work" ran, but its result could not be written as JSON.');
    expect(output.result).toBe(cycle);
    expect(output.error).toBeInstanceOf(llm.ToolExecutionError);
  });
});

describe("an error", () => {
  class OutOfStock extends llm.ToolError {}

  test.each([
    [new llm.ToolError("No such order."), "No such order."],
    [new OutOfStock("Sold out."), "Sold out."],
    [new Error("db password SECRET"), 'Tool "work" failed.'],
    ["SECRET", 'Tool "work" failed.'],
    [null, 'Tool "work" failed.'],
    [Object.create(null), 'Tool "work" failed.'],
    [new llm.ToolExecutionError("inner", "SECRET"), 'Tool "work" failed.'],
    [new llm.ToolTimeoutError("SECRET", 1), 'Tool "work" failed.'],
    [new llm.ToolNotFoundError("inner", ["SECRET"]), 'Tool "work" failed.'],
  ])("reaches the model only if it was meant to, and the app always (%#)", async (thrown, told) => {
    const raise = () => {
      throw thrown;
    };
    for (const run of [raise, async () => raise()]) {
      server.script(calls(["work"]), says("Done."));
      const response = await new llm.Model(MODEL).call("Go.", { tools: [returning(run)] });
      const [output] = await response.executeTools();
      await response.resume(output!);
      expect(server.results).toEqual([told]);
      expect(JSON.stringify(server.last)).not.toContain("SECRET");
      expect(output!.error).toBeInstanceOf(llm.ToolExecutionError);
      expect(output!.error!.cause).toBe(thrown);
      expect(() => output!.output).toThrow(llm.ToolExecutionError);
    }
  });
});

describe("the loop cap", () => {
  const start = (options = {}) =>
    new llm.Model(MODEL).call("Go.", { tools: [new Shop()], ...options });
  beforeEach(() => server.script(calls(["purge"])));

  test("stops a hand-written loop after 50 rounds", async () => {
    let response = await start();
    const loop = async () => {
      while (response.toolCalls.length > 0)
        response = await response.resume(await response.executeTools());
    };
    const error = await loop().catch((thrown) => thrown);
    expect(error).toBeInstanceOf(llm.ToolLoopLimitError);
    expect(error.response).toBe(response);
    expect(server.requests).toHaveLength(51);
  });

  test("stops runTools before it runs a round that cannot be sent, and can be raised", async () => {
    const error = await (await start({ maxToolRounds: 2 })).runTools().catch((thrown) => thrown);
    expect(error.message).toMatch(/after 2 rounds/);
    expect(ran).toHaveLength(2);
    server.script(calls(["purge"]), says("Done."));
    expect((await error.response.runTools({ maxToolRounds: 4 })).text()).toBe("Done.");
  });

  test("counts rounds in a row only", async () => {
    server.script(calls(["purge"]), says("One."), calls(["purge"]), says("Two."));
    const first = await (await start({ maxToolRounds: 1 })).runTools();
    expect((await (await first.resume("Again.")).runTools()).text()).toBe("Two.");
  });

  test("cannot be switched off by accident", async () => {
    await expect(start({ maxToolRounds: Number.NaN })).rejects.toThrow(/invalid maxToolRounds/);
  });
});
