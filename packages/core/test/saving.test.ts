import { readFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";
import { describe, expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { llm, tool } from "toolscope";
import { addHost } from "toolscope/integration";
import {
  calls,
  completion,
  KEY,
  MODEL,
  says,
  useChatServer,
  wireCall,
} from "../../../test/support/chat-server";
import { Project } from "../../../test/support/project";
import { sleep } from "../../../test/support/tools";
import { as, Bank } from "./fixtures/bank";

const server = useChatServer();
const SECRET = "0123456789abcdef";
const USAGE = { usage: { prompt_tokens: 10, completion_tokens: 5 } };

/** A conversation with one of everything, paused on its second round. */
async function pause(bank = new Bank(), options: llm.RequestOptions = {}) {
  const signed = {
    ...wireCall("balance"),
    extra_content: { google: { thought_signature: "S\u2028\ud83d" } },
  };
  const second = [
    wireCall("email", { to: "a" }),
    ...[1, 2, 3].map((amount) => wireCall("refund", { amount }, `refund_${amount}`)),
  ];
  server.script(
    completion(
      {
        reasoning_content: "Łódź 🚲",
        tool_calls: [signed, wireCall("crash"), wireCall("email", { to: 1 })],
      },
      "tool_calls",
      USAGE,
    ),
    completion({ content: "Next.", tool_calls: second }, "tool_calls", USAGE),
    says("Done."),
  );
  const content: llm.UserContent = [
    "Go.",
    { type: "image", source: { type: "base64_image_source", data: "aW1n", mimeType: "image/png" } },
    { type: "audio", source: { type: "base64_audio_source", data: "c25k", mimeType: "audio/wav" } },
    {
      type: "document",
      source: { type: "base64_document_source", data: "ZG9j", mediaType: "application/pdf" },
    },
  ];
  const messages = [llm.messages.system("Rules."), llm.messages.user(content)];
  const first = await new llm.Model(MODEL, { seed: 7 }).call(messages, {
    tools: [bank],
    ctx: as("ada"),
    maxToolRounds: 9,
    ...options,
  });
  const response = await first.resume(await first.executeTools());
  await response.toolkit.execute(response.toolCalls[0]!);
  response.deny("refund_1", "No.");
  response.approve("refund_2");
  return response;
}

const load = (saved: string | object, options: llm.RestoreOptions = {}) =>
  llm.restore(saved, { tools: [new Bank()], ctx: as("ada"), fromOwnStore: true, ...options });
const edited = (response: llm.Response, edit: (saved: any) => unknown) => {
  const saved = JSON.parse(JSON.stringify(response));
  edit(saved);
  return saved;
};

async function finish(response: llm.Response) {
  response.approve("refund_3");
  server.script(says("Done."));
  await response.runTools();
  return server.last;
}

describe("a loaded response", () => {
  test("goes on exactly as the original would, and repeats nothing", async () => {
    const [original, loader] = [new Bank(), new Bank()];
    const response = await pause(original);
    const text = JSON.stringify(response);
    const loaded = await load(
      `\uFEFF${JSON.stringify(JSON.parse(text), null, 2).replaceAll("\n", "\r\n")}`,
      { tools: [loader] },
    );
    expect(loaded.save()).toBe(text);
    expect(loaded).toMatchObject({
      toolCalls: response.toolCalls,
      usage: response.usage,
      totalUsage: { totalTokens: 30 },
      pendingApprovals: [{ id: "refund_3" }],
    });

    expect(await finish(loaded)).toEqual(await finish(response));
    expect([original.log, loader.log]).toEqual([
      ["balance", "email a"],
      ["refund 2", "refund 3"],
    ]);
  });

  test("does not say that a write was denied, if a copy has run it", async () => {
    const saved = (await pause()).save();
    const [approving, denying] = [await load(saved), await load(saved)];
    approving.approve("refund_3");
    denying.deny("refund_3");
    const { modelText } = (await approving.executeTools()).at(-1)!;
    expect((await denying.executeTools()).at(-1)).toMatchObject({ error: null, modelText });
  });

  test("keeps its call's timeoutMs", async () => {
    const timeouts: unknown[] = [];
    const middleware: llm.Middleware[] = [
      { request: (request, next) => (timeouts.push(request.timeoutMs), next()) },
    ];
    const saved = (await pause(new Bank(), { timeoutMs: 54_321 })).save();
    await finish(await load(saved, { middleware }));
    expect(timeouts).toEqual([54_321]);
  });

  test("is refused if a call that waits for approval would run without it", async () => {
    const pay = (write: llm.WriteKind) => [
      llm.tool({ name: "pay", parameters: { type: "object" }, write, run: () => "paid" }),
    ];
    server.script(calls(["pay"]));
    const saved = (await new llm.Model(MODEL).call("Go.", { tools: pay("confirm") })).save();
    const tools = pay("idempotent");
    await expect(load(saved, { tools })).rejects.toThrow(/"pay" waits for approval/);
    const accepted = await load(saved, { tools, acceptToolChanges: true });
    expect(await accepted.executeTools()).toMatchObject([{ result: "paid" }]);
  });

  test("shares one run of each write with its copies, at once or later", async () => {
    const bank = new Bank();
    const saved = (await pause(bank)).save();
    const click = async (options?: llm.RestoreOptions) => {
      const copy = await load(saved, { tools: [bank], ...options });
      const outputs = await copy.executeTools({ approve: () => true });
      return outputs.slice(2).map(({ error, modelText }) => error?.name ?? modelText);
    };
    const outcomes = [...(await Promise.all([click(), click()])), await click()];
    expect(outcomes).toEqual(Array(3).fill(["refunded", "refunded"]));
    expect(bank.log.slice(2)).toEqual(["refund 2", "refund 3"]);
    expect(await click({ ctx: as("eve") })).toEqual(Array(2).fill("ToolUnauthorizedError"));
  });

  test("does not share a write with another conversation that was given the same reply", async () => {
    const bank = new Bank();
    let stored: llm.Reply | undefined;
    const middleware: llm.Middleware[] = [
      { request: async (_, next) => (stored ??= await next()) },
    ];
    server.script(calls(["email", { to: "a" }]));
    for (const user of ["ada", "ben"]) {
      const options = { tools: [bank], ctx: as(user), middleware };
      await (
        await load((await llm.model(MODEL).call("Go.", options)).save(), options)
      ).executeTools();
    }
    expect(bank.log).toEqual(["email a", "email a"]);
  });

  test("in another process has the same idempotency keys", async () => {
    const bank = new Bank();
    const response = await pause(bank);
    const project = new Project({
      "saved.json": response.save(),
      "bank.ts": readFileSync(join(__dirname, "fixtures/bank.ts"), "utf8"),
      "main.ts": `import { readFileSync } from "node:fs"; import { llm } from "toolscope"; import { as, Bank } from "./bank";
        const bank = new Bank();
        void llm.restore(readFileSync("saved.json", "utf8"), { tools: [bank], ctx: as("ada"), fromOwnStore: true })
          .then((response) => response.executeTools({ approve: () => false })).then(() => console.log(JSON.stringify([bank.log, bank.keys])));`,
    });
    await finish(response);
    expect(JSON.parse(await project.output("tsx", ["main.ts"]))).toEqual([
      ["refund 2"],
      [bank.keys[1]],
    ]);
  });

  test("keeps the round count, the limits and the kinds of failure", async () => {
    const loaded = await load((await pause(new Bank(), { maxToolRounds: 1 })).save());
    await expect(loaded.runTools()).rejects.toThrow(llm.ToolLoopLimitError);
    const [balance, crash, email] = loaded.messages[3]!.content as llm.ToolOutput[];
    expect(balance!.output).toEqual({ amount: 5, at: "1970-01-01T00:00:00.000Z" });
    expect(crash!.error).toMatchObject({
      name: "ToolExecutionError",
      message: 'Tool "crash" failed.',
    });
    expect(email!.error).toBeInstanceOf(llm.ToolArgumentsError);
    expect(email!.error).toMatchObject({ name: "ToolArgumentsError", faults: [{ path: "to" }] });
  });

  test("does not repeat a call that was running when it was saved, or write after it", async () => {
    let runs = 0;
    const slow = llm.tool({
      name: "slow",
      parameters: { type: "object" },
      write: "idempotent",
      run: () => (runs++, sleep(30)),
    });
    server.script(calls(["slow"], ["slow"]));
    const response = await new llm.Model(MODEL).call("Go.", { tools: [slow] });
    const running = response.executeTools();
    await sleep(1);
    const outputs = await (await load(response.save(), { tools: [slow] })).executeTools();
    expect([runs, ...outputs.map(({ modelText }) => modelText)]).toEqual([
      1,
      expect.stringMatching(/outcome is unknown/),
      expect.stringMatching(/not started/),
    ]);
    await running;
  });

  test("offers only the tools that were offered, under the same toolChoice", async () => {
    server.script(calls(["email", { to: "a" }], ["crash"]));
    const options = {
      tools: llm.toolsOf(new Bank(), "balance", "email"),
      toolChoice: { name: "balance" },
    };
    const loaded = await load((await new llm.Model(MODEL).call("Go.", options)).save());
    expect((await loaded.executeTools()).map(({ error }) => error?.name)).toEqual([
      "ToolNotFoundError",
      "ToolNotFoundError",
    ]);
  });

  test("sends any result as the original would, and keeps it whole", async () => {
    const results = fc.oneof(
      fc.jsonValue(),
      fc.date(),
      fc.bigInt(),
      fc.string({ unit: "binary" }),
      fc.constantFrom(undefined, "x".repeat(2 ** 20 + 1)),
    );
    await fc.assert(
      fc.property(results, async (result) => {
        const tools = [
          llm.tool({ name: "work", parameters: { type: "object" }, run: () => result }),
        ];
        server.script(calls(["work"]));
        const response = await new llm.Model(MODEL).call("Go.", { tools });
        const [before] = await response.executeTools();
        const [after] = await (await load(response.save(), { tools })).executeTools();
        expect(after!.modelText).toBe(before!.modelText);
        expect(typeof result !== "string" || after!.result === result).toBe(true);
      }),
      { seed: 2027, numRuns: 60 },
    );
  });
});

describe("a changed file", () => {
  const raise = (saved: any) => (saved.messages.at(-1).content[3].args = '{"amount":500}');

  test("loses the approval of a call whose arguments differ, and is checked again", async () => {
    const response = await pause();
    expect((await load(edited(response, raise))).pendingApprovals).toMatchObject([
      { args: { amount: 500 } },
      { id: "refund_3" },
    ]);

    const bank = new Bank();
    const beyond = await load(
      edited(response, (saved) => (saved.messages.at(-1).content[3].args = '{"amount":5000}')),
      { tools: [bank] },
    );
    beyond.approve("refund_2");
    await beyond.executeTools({ approve: () => false });
    await (await load(response.save(), { tools: [bank], ctx: as("eve") })).executeTools();
    expect(bank.log).toEqual([]);
  });

  test("is refused if it is unsigned and holds an approval that is not spent", async () => {
    const response = await pause();
    const unvouched = { fromOwnStore: undefined };
    await expect(load(response.save(), unvouched)).rejects.toThrow(/not signed.*fromOwnStore/);
    await load(response.save({ secret: SECRET }), { ...unvouched, secret: SECRET });
    await response.toolkit.execute(response.toolCalls[2]!);
    expect((await load(response.save(), unvouched)).pendingApprovals).toHaveLength(1);
  });

  test("is refused if it was signed, though its keys may be reordered", async () => {
    const signed = JSON.parse((await pause()).save({ secret: SECRET }));
    const reversed = JSON.stringify(signed, (_key, value) =>
      value && typeof value === "object" && !Array.isArray(value)
        ? Object.fromEntries(Object.entries(value).reverse())
        : value,
    );
    expect((await load(reversed, { secret: SECRET })).pendingApprovals).toHaveLength(1);

    await expect(load(signed)).rejects.toThrow(/is signed/);
    await expect(load(signed, { secret: `${SECRET}!` })).rejects.toThrow(
      /does not match its signature/,
    );
    await expect(load(signed, { secret: undefined })).rejects.toThrow(/secret is missing/);
    await expect(load({ ...signed, signature: undefined }, { secret: SECRET })).rejects.toThrow(
      /is not signed/,
    );
    raise(signed);
    await expect(load(signed, { secret: SECRET })).rejects.toThrow(/does not match its signature/);
  });

  test.each<[(saved: any) => unknown, RegExp]>([
    [(saved) => (saved.version = 3), /version 3.*Upgrade toolscope/],
    [(saved) => (saved.version = 0), /not a saved response/],
    [(saved) => delete saved.format, /not a saved response/],
    [(saved) => (saved.toolRounds = "1"), /damaged: toolRounds must be number/],
    [(saved) => saved.messages.splice(3, 1), /damaged: Each tool call needs exactly one output/],
    [(saved) => saved.calls.pop(), /damaged: its calls/],
    [(saved) => saved.calls.reverse(), /damaged: an output/],
  ])("is refused with the cause (%#)", async (edit, message) => {
    const loading = load(edited(await pause(), edit));
    await expect(loading).rejects.toThrow(llm.RestoreError);
    await expect(loading).rejects.toThrow(message);
  });

  test("either loads or gives a RestoreError, wherever it is cut or altered", async () => {
    const text = (await pause()).save();
    await expect(load(text.slice(0, -1))).rejects.toThrow(/cut short/);
    await fc.assert(
      fc.property(
        fc.nat(220),
        fc.constantFrom(undefined, null, -1, "", [], {}, [null]),
        async (position, replacement) => {
          let seen = 0;
          const altered = JSON.stringify(JSON.parse(text), (_key, value) =>
            seen++ === position ? replacement : value,
          );
          const outcome = await load(altered ?? "").catch((error) => error);
          expect(
            outcome instanceof llm.Response ? JSON.parse(outcome.save()).version : outcome.name,
          ).toBe(outcome instanceof llm.Response ? 2 : "RestoreError");
        },
      ),
      { seed: 2027, numRuns: 1500 },
    );
  });
});

describe("changed code", () => {
  class Renamed extends Bank {
    @tool({ name: "mail" }) override email(ctx: llm.Context<any>, to: string) {
      return to;
    }
    @tool override refund(ctx: llm.Context<any>, amount: number, reason?: string) {
      return "changed";
    }
  }
  class Reworded extends Bank {
    /** @param to A new comment. */
    @tool override email(ctx: llm.Context<any>, to: string) {
      return to;
    }
  }

  test("fails at load if a tool is missing or takes other parameters, but not if it is reworded", async () => {
    const text = (await pause()).save();
    await expect(load(text, { tools: [new Renamed()] })).rejects.toThrow(
      /"email" is missing, "refund" has other parameters now/,
    );
    await expect(load(text, { tools: [new Reworded()] })).resolves.toBeInstanceOf(llm.Response);
    const forced = await load(text, { tools: [new Renamed()], acceptToolChanges: true });
    expect(forced.pendingApprovals.map(({ id }) => id)).toEqual(["refund_2", "refund_3"]);
  });

  test("cannot drop any of the call's middleware", async () => {
    const middleware: llm.Middleware[] = [{ onLimit() {} }, { onToolError() {} }];
    const text = (await pause(new Bank(), { middleware })).save();
    for (const given of [undefined, [], middleware.slice(1)])
      await expect(load(text, { middleware: given })).rejects.toThrow(/had middleware, 2 in all/);
    expect((await load(text, { middleware })).save()).toBe(text);
  });

  test("cannot drop the call's host", async () => {
    const remove = addHost(() => ({}));
    const text = (await pause()).save();
    await load(text).finally(remove);
    await expect(load(text)).rejects.toThrow(/an application's providers.*ToolscopeService\.run/);
  });

  test("cannot drop the call's authorize", async () => {
    const text = (await pause(new Bank(), { authorize: () => true })).save();
    await expect(load(text)).rejects.toThrow(/had an authorize function/);
    expect((await load(text, { authorize: () => false })).pendingApprovals).toEqual([]);
  });
});

// The fixtures stand for what users have stored. Never edit or regenerate them.
test.each([1, 2])("a version %i file opens, whole", async (version) => {
  const bank = new Bank();
  const text = readFileSync(join(__dirname, `fixtures/saved-v${version}.json`), "utf8");
  const sent = await finish(await load(text, { tools: [bank], secret: SECRET }));
  expect(sent).toEqual(await finish(await pause()));
  expect(sent.messages[1].content).toEqual([
    { type: "text", text: "Go." },
    { type: "image_url", image_url: { url: "data:image/png;base64,aW1n" } },
    { type: "input_audio", input_audio: { data: "c25k", format: "wav" } },
    {
      type: "file",
      file: { filename: "document.pdf", file_data: "data:application/pdf;base64,ZG9j" },
    },
  ]);
  expect(sent.messages[2]).toMatchObject({ reasoning_content: "Łódź 🚲" });
  expect(bank.keys).toEqual([2, 3].map((position) => `${JSON.parse(text).reply.id}-${position}`));
});

test("a marker in the key, in deps and in thrown errors is in no request or saved response, and the key in no error", async () => {
  const raise = () => {
    throw new Error("MARKER");
  };
  const parameters = { type: "object" } as const;
  const tools = [
    new Bank(),
    llm.tool({ name: "guard", parameters, authorize: raise, run() {} }),
    llm.tool({ name: "kind", parameters, write: raise, run() {} }),
    llm.tool({
      name: "leak",
      parameters,
      run: (_args, ctx) => ({ ctx, error: new Error("MARKER") }),
    }),
    llm.tool({ name: "lazy", parameters, run: () => ({ toJSON: raise }) }),
  ];
  server.script(calls(["crash"], ["guard"], ["kind"], ["leak"], ["lazy"]), says("Done."), {
    error: { code: 401, message: `Bad key ${KEY}` },
  });
  const first = await new llm.Model(MODEL).call("Go.", {
    tools,
    ctx: new llm.Context({ deps: { password: "MARKER" } }),
  });
  const last = await first.runTools();
  const error = await last.resume("More.").catch((thrown) => thrown);

  expect(inspect(await first.executeTools())).toContain("MARKER");
  expect(JSON.stringify([server.requests.map(({ body }) => body), first, last])).not.toMatch(
    /MARKER|CANARY/,
  );
  expect(error).toBeInstanceOf(llm.AuthenticationError);
  expect(inspect(error, { depth: null, showHidden: true })).not.toContain("CANARY");
});
