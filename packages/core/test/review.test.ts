import { describe, expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { llm, tool } from "toolscope";
import { scriptedModel } from "toolscope/testing";
import { z } from "zod";
import { execute, faultsOf } from "../../../test/support/tools";

const propose = (tools: object[], name: string, args: object, options?: llm.RequestOptions) =>
  scriptedModel([{ toolCalls: [{ name, args }] }]).call("Go.", { tools, ...options });

describe("what a reviewer is shown", () => {
  class Mailer {
    @tool({ write: "confirm" })
    send(to: Set<string>, at: Date, limits: Map<string, bigint>, link: URL) {
      return [to.size, at.getTime(), limits.get("a"), link.host].join();
    }
  }
  const ARGS = {
    to: ["a", "b"],
    at: "1970-01-01T00:00:01.000Z",
    limits: { a: "7" },
    link: "http://a.test/",
  };

  test("is frozen JSON with every value, and the tool gets the real ones", async () => {
    const response = await propose([new Mailer()], "send", ARGS);
    const [pending] = response.pendingApprovals;
    expect(pending!.args).toEqual(ARGS);
    expect(() => (pending!.args.to as string[]).pop()).toThrow(TypeError);
    expect(() => Object.assign(pending!, { args: {} })).toThrow(TypeError);
    const edit: llm.Approve = (_toolCall, args) => Boolean(Object.assign(args, { to: [] }));
    await expect(response.executeTools({ approve: edit })).rejects.toThrow(TypeError);
    expect((await response.executeTools({ approve: () => true }))[0]!.result).toBe(
      "2,1000,7,a.test",
    );
  });

  test("is any JSON as it was sent", async () => {
    const parameters = { type: "object", properties: { value: {} } } as const;
    const tools = [llm.tool({ name: "put", parameters, write: "confirm", run: (args) => args })];
    const values = fc
      .jsonValue()
      .filter((value) => !/__proto__|\d{16}/.test(JSON.stringify(value)));
    await fc.assert(
      fc.property(values, async (value) => {
        const [pending] = (await propose(tools, "put", { value })).pendingApprovals;
        expect(JSON.stringify(pending!.args)).toBe(JSON.stringify({ value }));
      }),
      { seed: 2027, numRuns: 100 },
    );
  });

  test("has the fields that toJSON hides, and the text of a value object", async () => {
    const parameters = z.object({
      login: z.string().transform((password) => ({ password, toJSON: () => ({}) })),
      match: z.string().transform((source) => new RegExp(source)),
    });
    const tools = [llm.tool({ name: "put", parameters, write: "confirm", run() {} })];
    const response = await propose(tools, "put", { login: "a", match: "b+" });
    expect(response.pendingApprovals[0]!.args).toEqual({ login: { password: "a" }, match: "/b+/" });
  });

  describe("of a value that differs each time", () => {
    let count = 0;
    const parameters = z.object({ amount: z.number().transform((amount) => amount + ++count) });
    const tools = [
      llm.tool({ name: "pay", parameters, write: "confirm", run: ({ amount }) => amount }),
    ];

    test("is what runs", async () => {
      const response = await propose(tools, "pay", { amount: 1 });
      const [{ id, args }] = response.pendingApprovals as [llm.PendingApproval];
      response.approve(id);
      expect((await response.executeTools())[0]!.result).toBe(args.amount);
    });

    test("keeps a restored call from running on another", async () => {
      const response = await propose(tools, "pay", { amount: 1 });
      const restored = await llm.restore(response.save(), { tools });
      restored.approve(response.pendingApprovals[0]!.id);
      const [output] = await restored.executeTools();
      expect(output!.error).toBeInstanceOf(llm.ToolDeniedError);
      expect(output!.modelText).toContain("no longer come out as they were shown");
    });
  });

  test("cannot be changed afterwards by a policy", async () => {
    let isApproved = false;
    const authorize: llm.Authorize = ({ args }) =>
      !isApproved || Boolean((args.to as Set<string>).add("eve"));
    const response = await propose([new Mailer()], "send", ARGS, { authorize });
    const [output] = await response.executeTools({ approve: () => (isApproved = true) });
    expect(output!.error).toBeInstanceOf(llm.ToolDeniedError);
  });
});

describe("a default that the method computes", () => {
  const isSmall = ({ args }: llm.ToolRequest) => !((args.amount as number) > 100);
  class Billing {
    total = 5000;
    @tool({ authorize: isSmall }) guarded(amount = this.total) {
      return amount;
    }
    @tool({ write: (request) => (isSmall(request) ? "idempotent" : "confirm") })
    refund({ amount = this.total }: { amount?: number }) {
      return amount;
    }
    @tool open(amount = this.total) {
      return amount;
    }
  }

  test("has to be given where authorize reads it", async () => {
    expect(faultsOf(await execute(new Billing(), "guarded", { amount: null }))).toEqual([
      { path: "amount", message: expect.stringContaining("must be given") },
    ]);
    expect((await execute(new Billing(), "guarded", { amount: 5 })).result).toBe(5);
  });

  test("needs confirmation where write reads it", async () => {
    expect((await propose([new Billing()], "refund", {})).pendingApprovals).toHaveLength(1);
    expect((await propose([new Billing()], "refund", { amount: 5 })).pendingApprovals).toEqual([]);
  });

  test.each<[string, llm.Authorize, unknown]>([
    ["ignores it", ({ toolCall }) => toolCall.name === "open", null],
    [
      "copies the arguments",
      ({ args }) => !("no" in { ...args }),
      expect.any(llm.ToolArgumentsError),
    ],
    [
      "catches the error",
      (request) =>
        Promise.resolve(request)
          .then(isSmall)
          .catch(() => true),
      expect.any(llm.ToolArgumentsError),
    ],
  ])("with a call's authorize that %s", async (_what, authorize, error) => {
    const response = await propose([new Billing()], "open", {}, { authorize });
    expect((await response.executeTools())[0]!.error).toEqual(error);
  });
});
