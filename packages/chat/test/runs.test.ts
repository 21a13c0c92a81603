import { describe, expect, test } from "@jest/globals";
import { type ChatRun, type ChatStore, memoryStore } from "@toolscope/chat";
import { llm } from "toolscope";
import { scriptedModel } from "toolscope/testing";
import { checkWellFormed, collect, outline } from "../../../test/support/events";
import { sleep } from "../../../test/support/tools";
import { openTab, until } from "./support/clients";
import { calls, crashable, linesOf, posting, sessionOf, startShop } from "./support/shop";

const refund: [string, object] = ["refund", { amount: 4 }];
const ann = { owner: "ann" };
const finished = async (run: Promise<ChatRun>) => (await run).finish();
const approvalsOf = ({ pendingApprovals }: any) =>
  pendingApprovals.map(({ id }: any) => ({ id, approved: true }));

/** A model that says "Once upon" and then waits until it is aborted. */
function stallingModel() {
  const id = `stalling${crypto.randomUUID()}`;
  llm.registerProvider({
    id,
    async send({ signal }, emit) {
      await emit({ type: "text_start_chunk" });
      await emit({ type: "text_chunk", delta: "Once upon" });
      await new Promise((_, reject) =>
        signal!.addEventListener("abort", () => reject(new llm.AbortError(signal!))),
      );
    },
  });
  return new llm.Model(`${id}/model`);
}

describe("from code", () => {
  test("a run pauses, is decided and ends, each time after it is stored", async () => {
    const { chats, as, shop } = await startShop([calls(refund, "look"), "Done."]);
    const run = await chats.send("c1", "Refund me.", as);
    const events = await collect(run);
    checkWellFormed(events);
    expect(outline(events).slice(3)).toEqual([
      "approval_required refund",
      "tool_start look",
      "tool_end look",
      "run_end paused",
    ]);
    const chat = (await chats.load("c1", ann))!;
    const [{ id }] = approvalsOf(await run.finish());
    expect(chat).toMatchObject({
      status: "paused",
      pendingApprovals: [{ id, name: "refund", isClientTool: false }],
    });

    const next = await chats.decide("c1", approvalsOf(chat), {
      ...as,
      ctx: sessionOf("ann, again"),
    });
    expect((await collect(next.textStream(""))).join("")).toBe("Done.");
    expect(shop.log).toEqual(["look", "refund 4 EUR for ann, again"]);
    const { messages, status } = (await chats.load("c1", ann))!;
    expect([status, messages.length, messages[2]!.content]).toEqual([
      "done",
      4,
      [expect.any(llm.ToolOutput), expect.any(llm.ToolOutput)],
    ]);
    expect([await chats.load("c1", { owner: "bob" }), await chats.load("c2", ann)]).toEqual([
      undefined,
      undefined,
    ]);
  });

  test("a paused response cannot be approved behind the store's back", async () => {
    const { chats, as, shop } = await startShop([calls(refund)]);
    const paused = await finished(chats.send("c1", "Refund me.", as));
    await expect(paused.runTools({ approve: () => true })).rejects.toThrow(/chats.decide/);
    expect(shop.log).toEqual([]);
  });

  test("some decisions can come before the others", async () => {
    const { chats, as, shop, model } = await startShop([
      calls(refund, "locate", ["refund", { amount: 5 }]),
      "Done.",
    ]);
    const [first, client, last] = approvalsOf(await finished(chats.send("c1", "Refund me.", as)));
    await expect(chats.decide("c1", [client], as)).rejects.toThrow(/client tool/);
    await finished(chats.decide("c1", [last], as));
    await finished(
      chats.decide(
        "c1",
        [
          { id: client.id, output: "Oslo" },
          { ...last, approved: false },
        ],
        as,
      ),
    );
    expect([shop.log, (await chats.load("c1", ann))!.pendingApprovals.length]).toEqual([[], 1]);
    await finished(chats.decide("c1", [first], as));
    expect(shop.log).toEqual(["refund 4 EUR for ann", "refund 5 EUR for ann"]);
    expect(model.lastRequest.toolOutputs[1]!.modelText).toBe("Oslo");
  });

  test.each(["its signal", "abort()", "leaving its loop"])(
    "a run that is stopped by %s lets its write finish",
    async (how) => {
      const { chats, as, shop, model } = await startShop([calls("slowRefund", "note"), "Yes?"]);
      const decisions = approvalsOf(await finished(chats.send("c1", "Refund me.", as)));
      const controller = new AbortController();
      const run = await chats.decide("c1", decisions, {
        ...as,
        ctx: sessionOf("ann", controller.signal),
      });
      for await (const event of run) {
        if (event.type !== "tool_start" || event.toolCall.name !== "slowRefund") continue;
        await until(() => shop.log.length > 0);
        setTimeout(() => shop.open(), 20);
        if (how === "leaving its loop") break;
        if (how === "abort()") run.abort();
        else controller.abort();
      }
      await expect(run.finish()).rejects.toThrow(llm.AbortError);
      await finished(chats.send("c1", "Well?", as));
      expect(linesOf(model.lastRequest).slice(-3)).toEqual([
        "user: refunded",
        expect.stringContaining('"note" was not started'),
        "user: Well?",
      ]);
    },
  );

  test("a client tool outside a chat never pretends to have run", async () => {
    const locate = llm.clientTool({ name: "locate", parameters: { type: "object" } });
    const response = await scriptedModel([calls("locate")]).call("Where?", { tools: [locate] });
    expect(await response.executeTools({ approve: () => true })).toMatchObject([
      { modelText: expect.stringContaining("only in a chat") },
    ]);
  });
});

describe("after a deploy", () => {
  test("an old chat gets the new prompt, with its history after the examples", async () => {
    const { chats, as, store } = await startShop(["A."]);
    await finished(chats.send("c1", "One.", as));
    const model = scriptedModel(["B.", "C."]);
    const { system, user, assistant } = llm.messages;
    const help = llm.call(model, (message: string) => [
      system("New."),
      user("Q?"),
      assistant("R."),
      user(`Say: ${message}`),
    ]);
    const next = await startShop([], { store, agent: (_ctx, message) => help(message as string) });
    for (const text of ["Two.", "Three."]) await finished(next.chats.send("c1", text, as));
    expect(
      linesOf(model.lastRequest)
        .map((line) => line.replace(/^\w+: /, ""))
        .join(" "),
    ).toBe("New. Q? R. One. A. Say: Two. B. Say: Three.");
  });

  test("an approval does not cover a tool whose parameters have changed", async () => {
    const { chats, as, store } = await startShop([calls(refund)]);
    const decisions = approvalsOf(await finished(chats.send("c1", "Refund me.", as)));
    const paid: unknown[] = [];
    const parameters = { type: "object", properties: { amount: { type: "integer" } } } as const;
    const tools = [
      llm.tool({ name: "refund", parameters, write: "confirm", run: (args) => paid.push(args) }),
    ];
    const model = scriptedModel(["Shall I try again?"]);
    const help = llm.call(model, { tools }, (message: llm.UserContent) => message);
    const next = await startShop([], { store, agent: (_ctx, message) => help(message) });
    await finished(next.chats.decide("c1", decisions, as));
    expect([paid, model.lastRequest.toolOutputs[0]!.modelText]).toEqual([
      [],
      expect.stringContaining("have changed"),
    ]);
  });
});

describe("with several processes", () => {
  test("a second message is a 409, and a repeated one too", async () => {
    const { request, shop, store } = await startShop([calls("slow"), "Found."], { leaseMs: 300 });
    const other = await startShop([], { store, leaseMs: 300 });
    const running = await request("POST", "", posting("Search."));
    // Longer than the lease, which has to be renewed.
    await sleep(700);
    const second = await other.request("POST", "", posting("Hello?", "m2"));
    expect([second.status, await second.text()]).toEqual([
      409,
      expect.stringContaining("already answering"),
    ]);
    shop.open();
    await running.text();
    expect((await other.request("POST", "", posting("Search."))).status).toBe(409);
    expect((await other.stored()).messages).toHaveLength(2);
  });

  test("an approval that is posted to all of them at once is spent once", async () => {
    const store = memoryStore();
    const script = ({ toolOutputs }: any) => (toolOutputs.length > 0 ? "Done." : calls(refund));
    const servers = await Promise.all([1, 2, 3].map(() => startShop(script, { store })));
    const { chats, as } = servers[0]!;
    const decisions = approvalsOf(await finished(chats.send("c1", "Refund me.", as)));
    const results = await Promise.allSettled(
      [...servers, ...servers].map((each) => finished(each.chats.decide("c1", decisions, as))),
    );
    expect(
      results.map((each: any) => each.reason?.status ?? 200).toSorted((a, b) => a - b),
    ).toEqual([200, 409, 409, 409, 409, 409]);
    expect(servers.flatMap(({ shop }) => shop.log)).toHaveLength(1);
  });

  test.each(["the same", "another"])(
    "a stop on %s one keeps the message and the partial reply",
    async (which) => {
      const store = memoryStore();
      const help = llm.call(stallingModel(), (message: llm.UserContent) => message);
      const first = await startShop([], {
        store,
        leaseMs: 900,
        agent: (_ctx, message) => help(message),
      });
      const second = await startShop(["The end."], { store, leaseMs: 900 });
      const tab = openTab(7, first.api);
      const sending = tab.sendMessage({ text: "A story." });
      await until(() => tab.messages[1] && tab.outline()[0] === "Once upon");
      await (which === "another" ? second : first).request("POST", "/c1/stop");
      await finished(second.chats.send("c1", "Go on.", second.as));
      await sending;
      expect([tab.error, tab.messages[1].metadata]).toEqual([undefined, { status: "aborted" }]);
      expect(linesOf(second.model.lastRequest).slice(1)).toEqual([
        "user: A story.",
        "assistant: Once upon",
        "user: Go on.",
      ]);
    },
  );

  test.each(["stays down", "comes back"])(
    "a chat goes on after a crash in a write, if that process %s",
    async (fate) => {
      const store = memoryStore();
      const process = crashable(store);
      const first = await startShop([calls("look", "slowRefund", "note"), "Too late."], {
        store: process.store,
        leaseMs: 300,
      });
      const second = await startShop([calls("slowRefund"), "Done."], { store, leaseMs: 300 });
      const { as } = first;
      const decisions = approvalsOf(await finished(first.chats.send("c1", "Refund me.", as)));
      const dying = await first.chats.decide("c1", decisions, as);
      await until(() => first.shop.log.includes("slowRefund"));
      const following = await second.request("GET", "/c1/stream");
      process.crash();
      expect(await following.text()).toContain("The server stopped while it was answering.");
      expect((await second.stored()).status).toBe("interrupted");
      await expect(second.chats.decide("c1", decisions, as)).rejects.toMatchObject({ status: 409 });

      const paused = await finished(second.chats.send("c1", "Did it work?", as));
      expect(linesOf(second.model.lastRequest).slice(-4, -1)).toEqual([
        expect.stringContaining("shipped"),
        expect.stringContaining('"slowRefund" was interrupted, so its outcome is unknown'),
        expect.stringContaining('"note" was not started'),
      ]);
      if (fate === "comes back") process.revive();
      first.shop.open();
      await expect(dying.finish()).rejects.toThrow(/gone|lost its lease/);
      expect([first.shop.log, second.shop.log]).toEqual([["look", "slowRefund"], []]);

      // The model has proposed the same write again, and the user approves it anew.
      second.shop.open();
      await finished(second.chats.decide("c1", approvalsOf(paused), as));
      expect(second.shop.keys).toEqual(first.shop.keys);
      expect(JSON.stringify(await second.stored())).not.toContain("Too late.");
    },
  );

  test("deleting a chat stops its run, and closing stops all of a process's", async () => {
    const { chats, as, shop, store } = await startShop(() => calls("slow"), { leaseMs: 900 });
    const other = await startShop([], { store, leaseMs: 900 });
    await Promise.all(["a", "b"].map((id) => chats.send(id, "Search.", as)));
    await until(() => shop.log.length === 2);
    await other.chats.delete("a", ann);
    await chats.close();
    expect([await chats.load("a", ann), (await chats.load("b", ann))!.status]).toEqual([
      undefined,
      "aborted",
    ]);
    await expect(chats.send("b", "Hello?", as)).rejects.toMatchObject({ status: 503 });
  });
});

describe("the store", () => {
  /** A memory store whose writes go through `around`. */
  function watched(
    around: (
      write: () => Promise<boolean>,
      ...args: Parameters<ChatStore["write"]>
    ) => Promise<boolean>,
  ): ChatStore {
    const store = memoryStore();
    return { ...store, write: (...args) => around(() => store.write(...args), ...args) };
  }

  test("has each step before the next begins", async () => {
    const steps: string[] = [];
    const store = watched(async (write, _head, entries) => {
      await sleep(5);
      steps.push(entries.map((entry) => JSON.parse(entry).type).join("+"));
      return write();
    });
    const asked = (turn: any) => () => (steps.push("(request)"), turn);
    const { chats, as, shop } = await startShop([asked(calls("note", "note")), asked("Done.")], {
      store,
    });
    shop.log = steps;
    await finished(chats.send("c1", "Note it twice.", as));
    expect(steps.join(" ").replaceAll("+", " ")).toBe(
      "user (request) reply write note output outcome write note output outcome (request) reply end",
    );
  });

  test.each(["before", "after"])(
    "may fail %s any one write, and nothing is lost or doubled",
    async (when) => {
      for (let failing = 1, writes = Infinity; failing <= writes; failing++) {
        writes = 0;
        const store = watched(async (write) => {
          if (++writes !== failing) return write();
          if (when === "after") await write();
          throw new Error("The connection was reset.");
        });
        const { chats, as, shop, errors } = await startShop([calls(refund, "look"), "Done."], {
          store,
        });
        await finished(
          chats.decide("c1", approvalsOf(await finished(chats.send("c1", "Refund me.", as))), as),
        );
        const { entries } = (await store.read("c1", 0))!;
        expect([shop.log.length, errors, entries.length, new Set(entries).size]).toEqual([
          2,
          [],
          10,
          10,
        ]);
      }
    },
  );

  test("is written no more bytes in a chat's 1,000th turn than in its 10th", async () => {
    const bytes: number[] = [];
    const store = watched((write, head, entries) => {
      bytes[bytes.length - 1]! += Buffer.byteLength(JSON.stringify([head, entries]));
      return write();
    });
    // A scripted model would keep each of its requests.
    llm.registerProvider({
      id: "steady",
      async send({ messages }, emit) {
        for (const chunk of [
          { type: "text_start_chunk" },
          { type: "text_chunk", delta: "Noted." },
          { type: "text_end_chunk" },
        ] as const)
          await emit(chunk);
        await emit({
          type: "usage_chunk",
          usage: {
            inputTokens: messages.length,
            outputTokens: 1,
            totalTokens: messages.length + 1,
            cacheReadTokens: 0,
            cacheWriteTokens: 0,
            reasoningTokens: 0,
          },
        });
      },
    });
    const help = llm.call("steady/model", (message: llm.UserContent) => message);
    const { chats, as } = await startShop([], { store, agent: (_ctx, message) => help(message) });
    for (let turn = 1; turn <= 1000; turn++) {
      bytes.push(0);
      await finished(chats.send("c1", "Take a note.", as));
    }
    expect(bytes[999]).toBeLessThanOrEqual(bytes[9]!);
    expect((await chats.load("c1", ann))!.messages).toHaveLength(2000);
  }, 180_000);
});

test("a write that a regeneration makes again has the same key, and one in a later turn a new one", async () => {
  const { api, shop } = await startShop(({ toolOutputs }) =>
    toolOutputs.length > 0 ? "Noted." : calls("note"),
  );
  const tab = openTab(7, api);
  await tab.sendMessage({ text: "Note it." });
  await tab.regenerate();
  await tab.sendMessage({ text: "Again." });
  expect(shop.keys.map((key) => shop.keys.indexOf(key))).toEqual([0, 0, 2]);
});

test("a reply that says nothing, or an output that middleware has copied, does not spoil later requests", async () => {
  const model = scriptedModel([calls("look"), { thought: "Hm." }, "Fine."]);
  const look = llm.tool({ name: "look", parameters: { type: "object" }, run: () => "secret" });
  const redacting: llm.ToolMiddleware = async (_attempt, next) => {
    const { type, id, name } = await next();
    return { type, id, name, result: "redacted", error: null } as any;
  };
  const help = llm.call(
    model,
    { tools: [look], middleware: [{ tool: redacting }] },
    (message: llm.UserContent) => message,
  );
  const { chats, as } = await startShop([], { agent: (_ctx, message) => help(message) });
  await finished(chats.send("c1", "Hello?", as));
  await finished(chats.send("c1", "Anyone?", as));
  expect(linesOf(model.lastRequest).slice(1)).toEqual([
    "assistant: look",
    "user: redacted",
    "user: Anyone?",
  ]);
});

describe("while the agent is still being called", () => {
  async function startSlowly(store: ChatStore) {
    const { promise: ready, resolve: open } = Promise.withResolvers<void>();
    let calling = 0;
    const model = scriptedModel([calls("note")]);
    const help = llm.call(
      model,
      async (message: llm.UserContent) => (calling++, await ready, message),
    );
    const server = await startShop([], { store, agent: (_ctx, message) => help(message) });
    const sending = server.request("POST", "", posting("Note it.", "m2"));
    await until(() => calling > 0);
    return { ...server, model, open, sending };
  }

  test.each(["the same", "another"])(
    "a stop on %s process keeps the message, and nothing is asked",
    async (which) => {
      const other = await startShop(["Hello."]);
      await finished(other.chats.send("c1", "Hi.", other.as));
      const { chats, model, open, sending } = await startSlowly(other.store);
      const stopping = (which === "another" ? other.chats : chats).stop("c1", ann);
      await sleep(20);
      open();
      await stopping;
      await (await sending).text();
      const { status, messages } = (await chats.load("c1", ann))!;
      expect([status, messages.length, model.requests]).toEqual(["aborted", 3, []]);
    },
  );

  test("a second message is the one that is refused, and a reload waits for the first", async () => {
    const { request, stored, open, sending } = await startSlowly(memoryStore());
    expect((await request("POST", "", posting("Hello?", "m3"))).status).toBe(409);
    const loading = stored();
    await sleep(20);
    open();
    expect([(await sending).status, (await loading).messages[0].id]).toEqual([200, "m2"]);
  });
});

test("a store that stops answering ends the run when its lease does", async () => {
  const inner = memoryStore();
  let writes = 0;
  const store: ChatStore = {
    ...inner,
    write: (...args) => (writes++ ? new Promise(() => {}) : inner.write(...args)),
  };
  const { request, errors } = await startShop(["Hello."], { store, leaseMs: 200 });
  expect(await (await request("POST", "", posting("Hi."))).text()).toContain('"type":"error"');
  expect(errors).toMatchObject([
    { message: expect.stringContaining("did not answer within 200 ms") },
  ]);
});
