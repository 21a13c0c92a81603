import { expect, test } from "@jest/globals";
import { llm, tool } from "toolscope";
import { calls, MODEL, says, useChatServer } from "../../../test/support/chat-server";
import { execute } from "../../../test/support/tools";

const server = useChatServer();

class Counter {
  total = 0;
  @tool add(amount: number) {
    return (this.total += amount);
  }
}

function logging(label: string, log: string[]): llm.Middleware {
  return {
    async request(request, next) {
      log.push(`${label} request ${request.messages.length}`);
      return next(request);
    },
    async tool(run, next) {
      const output = await next(run);
      log.push(`${label} tool ${output.modelText}`);
      return output;
    },
  };
}

test("the process's layers wrap a call's own, through every round, until removed", async () => {
  const log: string[] = [];
  const remove = llm.use(logging("outer", log));
  server.script(calls(["add", { amount: 2 }]), says("Done."));
  await (
    await new llm.Model(MODEL).call("Go.", {
      tools: [new Counter()],
      middleware: [logging("inner", log)],
    })
  ).runTools();
  await execute(new Counter(), "add", { amount: 5 });
  remove();
  await new llm.Model(MODEL).call("Go.");
  expect(log).toEqual([
    "outer request 1",
    "inner request 1",
    "inner tool 2",
    "outer tool 2",
    "outer request 3",
    "inner request 3",
    "outer tool 5",
  ]);
});

test("a request layer can retry on another model, and no tool runs again", async () => {
  const fallback: llm.Middleware = {
    request: (request, next) =>
      next(request).catch(() => next({ ...request, modelId: "mock/spare" })),
  };
  const counter = new Counter();
  server.script(
    calls(["add", { amount: 1 }]),
    (_request, reply) => reply.writeHead(503).end(),
    says("Done."),
  );
  const response = await (
    await llm.call(MODEL, { tools: [counter], middleware: [fallback] }, () => "Go.")()
  ).runTools();
  expect([response.modelId, server.last.model, counter.total]).toEqual(["mock/spare", "spare", 1]);
});

test("a reply survives JSON, so a layer can record it and answer from the record", async () => {
  let record: string | undefined;
  const replay: llm.Middleware = {
    request: async (request, next) => JSON.parse((record ??= JSON.stringify(await next(request)))),
  };
  server.script(calls(["add", { amount: 1 }]));
  const start = () =>
    new llm.Model(MODEL).call("Go.", { tools: [new Counter()], middleware: [replay] });
  expect((await start()).toolCalls).toEqual((await start()).toolCalls);
  expect(server.requests).toHaveLength(1);
});

test("a tool layer cannot get unchecked arguments to a tool, and its own throw rejects", async () => {
  server.script(calls(["add", { amount: 1 }]));
  const run = async (tool: llm.ToolMiddleware) =>
    (
      await new llm.Model(MODEL).call("Go.", { tools: [new Counter()], middleware: [{ tool }] })
    ).executeTools();
  const [output] = await run((given, next) =>
    next({ ...given, toolCall: { ...given.toolCall, args: '{"amount":"1"}' } }),
  );
  expect(output!.error).toBeInstanceOf(llm.ToolArgumentsError);
  await expect(run(() => Promise.reject(new Error("cancelled")))).rejects.toThrow("cancelled");
});

test("misshapen middleware is refused, not ignored", async () => {
  expect(() => llm.use((() => {}) as never)).toThrow(/needs one of the functions request, tool/);
  const run = (layer: object) => new llm.Model(MODEL).call("Go.", { middleware: [layer] });
  await expect(run({ onRequest() {} })).rejects.toThrow(/needs one of the functions/);
  await expect(
    run({
      request: async (_request: unknown, next: () => unknown) => {
        await next();
      },
    }),
  ).rejects.toThrow(/returned nothing/);
});
