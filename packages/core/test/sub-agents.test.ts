import { describe, expect, test } from "@jest/globals";
import { call, llm, retry, tool } from "toolscope";
import { faults, type SentRequest, scriptedModel, type Turn } from "toolscope/testing";
import { checkWellFormed, collect, listening, outline } from "../../../test/support/events";
import { execute, sleep, toolNamed } from "../../../test/support/tools";

type Session = llm.Context<{ user: string }>;
const MODEL = "a/b";

/** What the desk's tools and bodies have done. */
let log: string[];

const awaiting = (_target: object, _key: string, descriptor: PropertyDescriptor) => {
  const method = descriptor.value;
  descriptor.value = async function (...args: unknown[]) {
    await sleep(1);
    return method.apply(this, args);
  };
};

class Desk {
  @tool look() {
    return log.push("look");
  }
  @tool async hang(ctx: llm.Context) {
    await new Promise((end) => ctx.signal.addEventListener("abort", end));
    log.push("aborted");
  }
  @tool({ write: "confirm" }) pay(ctx: Session) {
    return log.push(`pay ${ctx.deps.user}`);
  }
  @tool({ write: "idempotent", timeoutMs: 5 }) async stuck(ctx: llm.Context) {
    log.push(ctx.idempotencyKey);
    await sleep(30);
    log.push("unstuck");
  }

  @tool({ write: "idempotent" }) note() {
    return log.push("note");
  }
  @tool({ write: "confirm" }) @call(MODEL, { tools: (self) => [self] }) confirmed(plan: string) {
    return llm.ask(plan);
  }

  /** Asks a colleague. */
  @tool
  @call(MODEL, { tools: (self) => [self] })
  expert(plan: string) {
    log.push("body");
    return llm.ask(plan);
  }

  @tool
  @retry({ maxRetries: 0 })
  @call(MODEL)
  typed(_ctx: Session, plan: string) {
    return llm.ask(plan, { format: llm.format<{ score: number }>(), tools: [this.pay] });
  }

  @tool @awaiting @call(MODEL, { tools: (self) => [self] }) wrapped(plan: string) {
    return llm.ask(plan);
  }

  @tool async byHand(ctx: Session, plan: string) {
    return (await this.help(ctx, plan)).runTools();
  }

  @call(MODEL, { tools: (self) => [self] })
  help(_ctx: Session, plan: string, options: llm.RequestOptions = {}) {
    return llm.ask(plan, options);
  }
}

/** A prompt is the JSON of its conversation's replies. Each is a list of tool calls, or a turn. */
type Plan = ((string | [string, Plan])[] | Turn)[];
function follow({ messages, toolOutputs, format }: SentRequest): Turn {
  const plan = JSON.parse((messages.find(({ role }) => role === "user") as any).content[0].text);
  const step = plan[messages.filter(({ role }) => role === "assistant").length];
  const usage = { inputTokens: 10 };
  if (!step)
    return {
      usage,
      ...(format
        ? { answer: { score: 3 } }
        : { text: `Got ${toolOutputs.map((each) => each.modelText).join()}` }),
    };
  if (!Array.isArray(step)) return step.error ? { error: faults.badRequest() } : { usage, ...step };
  // As some servers do, every reply numbers its calls from 0.
  const toolCalls = step.map((each, index) => ({
    id: `call_${index}`,
    ...(typeof each === "string"
      ? { name: each }
      : { name: each[0], args: { plan: JSON.stringify(each[1]) } }),
  }));
  return { toolCalls, usage };
}

const desk = new Desk();
const session = (user = "ada") => new llm.Context({ deps: { user } });
const secret = "sixteen characters or more";

/** A test in which every call is answered by `follow`. */
const scripted =
  (body: (model: ReturnType<typeof scriptedModel>) => Promise<unknown>) => async () => {
    log = [];
    const model = scriptedModel(follow);
    await llm.withModel(model, () => body(model));
  };
const ask = (plan: Plan, options?: llm.RequestOptions) =>
  desk.help(session(), JSON.stringify(plan), options);

describe.each([false, true])("a sub-agent (streamed: %s)", (isStreamed) => {
  const begin = async (plan: Plan, options?: llm.RequestOptions) =>
    (await (isStreamed ? ask(plan, options).stream() : ask(plan, options))) as llm.Response;

  for (const name of ["expert", "wrapped", "byHand"])
    test(
      `${name}: has its loop run, and its events and tokens are the outer run's`,
      scripted(async () => {
        const heard = listening();
        const run = (await begin([[[name, [["look"]]]]], { middleware: heard.middleware })).run();
        const events = await collect(run);
        const inner = [
          "run_start",
          "reply_start",
          "reply_end",
          "tool_start look",
          "tool_end look",
          "reply_start",
          "reply_end",
          "run_end done",
        ];
        expect(outline(events).slice(3, -3)).toEqual([
          `tool_start ${name}`,
          ...inner.map((line) => `${name} > ${line}`),
          `tool_end ${name}`,
        ]);
        expect(heard.events).toEqual(events);
        expect([(await run.finish()).text(), run.usage.totalTokens]).toEqual([
          `Got Got ${log.length}`,
          40,
        ]);
      }),
    );

  test(
    "streams if the outer run does",
    scripted(async (model) => {
      await (await begin([[["expert", []]]])).runTools();
      expect(model.requests.map(({ stream }) => stream)).toEqual(Array(3).fill(isStreamed));
    }),
  );

  test(
    "pauses the whole run, lets its siblings finish, and goes on after a restore",
    scripted(async (model) => {
      const run = (await begin([[["expert", [["look"], [["expert", [["pay"]]]]]], "look"]])).run();
      const events = await collect(run);
      checkWellFormed(events);
      const paused = await run.finish();
      const [approval] = paused.pendingApprovals;
      expect(approval).toMatchObject({
        id: expect.stringMatching(/^call_0\/call_0\/./),
        name: "pay",
      });
      expect(events.slice(-2)).toEqual([
        { type: "approval_required", approval },
        { type: "run_end", status: "paused" },
      ]);
      await expect(paused.runTools()).rejects.toThrow(llm.ApprovalRequiredError);
      const [stopped] = await paused.executeTools({ signal: AbortSignal.abort() });
      expect([stopped!.modelText, paused.pendingApprovals]).toEqual([
        expect.stringContaining("interrupted"),
        [approval],
      ]);
      const [before, requests] = [[...log], model.requests.length];

      const load = (saved: string) =>
        llm.restore(saved, { tools: [desk], ctx: session("ben"), secret });
      const loaded = await load(paused.save({ secret }));
      expect(loaded.pendingApprovals).toEqual([approval]);
      loaded.approve(approval!.id);
      await expect(llm.restore(loaded.save(), { tools: [desk], ctx: session() })).rejects.toThrow(
        /not signed/,
      );
      const rest = (await load(loaded.save({ secret }))).run();
      checkWellFormed(await collect(rest));
      expect((await rest.finish()).text()).toMatch(/^Got Got Got \d/);
      expect([log, model.requests.length - requests]).toEqual([[...before, "pay ben"], 3]);
      expect(rest.usage.totalTokens).toBe(model.requests.length * 10);

      await loaded.runTools();
      expect(log.filter((each) => each.startsWith("pay"))).toHaveLength(1);
    }),
  );

  test(
    "is stopped by an abort, at every level",
    scripted(async () => {
      const heard = listening();
      const run = (
        await begin([[["expert", [[["byHand", [["hang"]]]]]]]], { middleware: heard.middleware })
      ).run();
      for await (const event of run) if (outline([event])[0]?.endsWith("tool_start hang")) break;
      await sleep(5);
      expect(log).toEqual(["body", "aborted"]);
      checkWellFormed(heard.events);
    }),
  );
});

test(
  "a format's answer is the result, also where the body gave it and the run was saved",
  scripted(async () => {
    const paused = await (await ask([[["typed", [["pay"]]]]])).run().finish();
    const loaded = await llm.restore(paused.save(), {
      call: llm.callOf(desk, "help"),
      ctx: session(),
    });
    loaded.deny(loaded.pendingApprovals[0]!.id);
    expect((await loaded.executeTools())[0]!.result).toEqual({ score: 3 });
    expect(log).toEqual([]);
  }),
);

for (const name of ["expert", "byHand"]) {
  test(
    `${name} shares approve`,
    scripted(async () => {
      const asked: string[] = [];
      await (
        await ask([[[name, [["pay"]]]]])
      ).runTools({ approve: ({ name }) => asked.push(name) > 0 });
      expect([asked, log.at(-1)]).toEqual([["pay"], "pay ada"]);
    }),
  );

  test(
    `${name} is held to the outer budget`,
    scripted(async (model) => {
      const response = await ask([[[name, [["look"], ["look"], ["look"]]]]], {
        maxTotalTokens: 25,
      });
      await expect(response.runTools()).rejects.toMatchObject({
        name: "TokenBudgetError",
        response,
      });
      expect(model.requests).toHaveLength(3);
    }),
  );

  test(
    `${name} cannot nest without end`,
    scripted(async (model) => {
      const nest = (depth: number): Plan => (depth ? [[[name, nest(depth - 1)]]] : []);
      expect((await (await ask(nest(5), { maxDepth: 2 })).runTools()).text()).toContain(
        "deeper than maxDepth",
      );
      expect(model.requests).toHaveLength(6);
    }),
  );
}

test(
  "with a higher budget, a sub-agent goes on from where it stopped",
  scripted(async (model) => {
    const response = await ask([[["expert", [["look"], ["look"]]]]], { maxTotalTokens: 25 });
    await expect(response.runTools()).rejects.toThrow(llm.TokenBudgetError);
    await response.runTools({ maxTotalTokens: 100 });
    expect([log, model.requests.length]).toEqual([["body", "look", "look"], 5]);
  }),
);

test(
  "the outer call's authorize, middleware and limits hold inside",
  scripted(async () => {
    const seen: (string | undefined)[] = [];
    const middleware: llm.Middleware[] = [
      { request: (request, next) => (seen.push(request.run.name), next()) },
    ];
    const authorize = ({ toolCall }: llm.ToolRequest) => toolCall.name !== "look";
    const answer = await (
      await ask([[["expert", [["look", "pay"]]]]], { middleware, authorize, maxToolCalls: 1 })
    ).runTools();
    expect(answer.text()).toMatch(/not authorized.*at most 1 calls/);
    expect(seen).toEqual(["help", "expert", "expert", "help"]);
  }),
);

test(
  "a failure or a cut answer inside is the tool's error",
  scripted(async () => {
    const plan: Plan = [
      [
        ["expert", [{ error: true } as never]],
        ["expert", [{ text: "Half", finishReason: "max_tokens" }]],
      ],
    ];
    const [failed, cut] = await (await ask(plan)).executeTools();
    expect([failed!.modelText, failed!.error!.cause]).toEqual([
      'Tool "expert" failed.',
      expect.any(llm.BadRequestError),
    ]);
    expect([cut!.error?.name, cut!.modelText]).toEqual([
      "ToolExecutionError",
      expect.stringContaining("max_tokens"),
    ]);
  }),
);

test(
  "while one sub-agent's decision is missing, the other does not go on",
  scripted(async () => {
    const paused = await (
      await ask([
        [
          ["expert", [["pay"]]],
          ["expert", [["pay"]]],
        ],
      ])
    )
      .run()
      .finish();
    const [first, second] = paused.pendingApprovals;
    paused.approve(first!.id);
    await expect(paused.executeTools()).rejects.toThrow(second!.id);
    expect(() => paused.approve("call_0")).toThrow(/too late/);
    expect(paused.cancelTools().map(({ modelText }) => modelText)).toEqual(
      Array(2).fill(expect.stringContaining("outcome is unknown")),
    );
    expect([paused.pendingApprovals, log]).toEqual([[], ["body", "body"]]);
  }),
);

test(
  "a write of unknown outcome inside keeps its key outside",
  scripted(async () => {
    await (
      await ask([
        [["expert", [["stuck"]]]],
        { toolCalls: [{ name: "look" }], delayMs: 40 },
        ["stuck"],
      ])
    ).runTools();
    expect(log).toEqual(["body", log[1], "unstuck", "look", log[1]]);
    await sleep(40);
  }),
);

test(
  "a sub-agent that no response called denies what nobody can approve",
  scripted(async () => {
    expect((await execute(desk, "expert", { plan: '[["pay"]]' })).modelText).toContain(
      "nobody to ask",
    );
  }),
);

/**
 * Looks into a matter.
 * @param plan What to do.
 */
const research = llm.call(MODEL, { tools: [desk] }, (_ctx: Session, plan: string) => plan);

test(
  "a free call is a sub-agent through llm.tool",
  scripted(async () => {
    const tools = [
      llm.tool(research),
      llm.tool(
        llm.call(MODEL, (plan: string) => plan),
        { name: "inline" },
      ),
    ];
    expect(JSON.parse(JSON.stringify(tools[0]))).toMatchObject({
      name: "research",
      description: "Looks into a matter.",
      parameters: {
        properties: { plan: { type: "string", description: "What to do." } },
        required: ["plan"],
      },
    });
    const plan = JSON.stringify([
      [
        ["research", [["pay"]]],
        ["inline", []],
      ],
    ] satisfies Plan);
    const paused = await (
      await llm.useModel(MODEL).call(plan, { tools, ctx: session() })
    )
      .run()
      .finish();
    const loaded = await llm.restore(paused.save(), { tools, ctx: session() });
    expect((await loaded.runTools({ approve: () => true })).text()).toBe("Got Got 1,Got ");
  }),
);

test("a sub-agent is offered as any tool is", () => {
  expect(toolNamed(desk, "expert")).toMatchObject({
    description: "Asks a colleague.",
    parameters: { required: ["plan"] },
  });
});

const writes = () => log.filter((each) => each !== "body");
const approveAll = (response: llm.Response) => {
  for (const { id } of response.pendingApprovals) response.approve(id);
  return response.run().finish();
};

test(
  "the id of one approval inside never approves the next",
  scripted(async () => {
    const paused = await (await ask([[["expert", [["pay"], ["pay"]]]]])).run().finish();
    const { id } = paused.pendingApprovals[0]!;
    await approveAll(paused);
    expect(() => paused.approve(id)).toThrow(/no call with the id/);
    expect([writes(), paused.pendingApprovals.length]).toEqual([["pay ada"], 1]);
  }),
);

describe.each(["at once", "in turn"])("two copies that go on %s", (timing) => {
  async function twice(saved: string) {
    const go = async () =>
      approveAll(await llm.restore(saved, { tools: [desk], ctx: session(), secret }));
    return timing === "at once" ? Promise.all([go(), go()]) : [await go(), await go()];
  }

  test(
    "run the writes inside a sub-agent once, from pause to pause",
    scripted(async () => {
      const first = await ask([[["confirmed", [["note"], ["pay"], ["note"], ["pay"]]]]]);
      let copies = [first];
      for (let pause = 0; pause < 3; pause++) {
        expect(copies.at(-1)!.pendingApprovals).toEqual([copies[0]!.pendingApprovals[0]]);
        copies = await twice(copies.at(-1)!.save({ secret }));
      }
      expect(writes()).toEqual(["note", "pay ada", "note", "pay ada"]);
      expect(copies.map((each) => each.text())).toEqual(["Got Got 4", "Got Got 4"]);
    }),
  );

  test(
    "run those of a sub-agent that is not marked as a write once",
    scripted(async () => {
      await twice((await ask([["pay", ["expert", [["note"]]]]])).save({ secret }));
      expect(writes()).toEqual(["pay ada", "note"]);
    }),
  );
});

for (const name of ["expert", "byHand"]) {
  test(
    `${name}: the model is told of the writes that came before a failure`,
    scripted(async () => {
      const [output] = await (
        await ask([[[name, [[["expert", [["note"]]]], { error: true } as never]]]])
      ).executeTools();
      expect(output!.modelText).toMatch(/failed\. Before it stopped, it had started note\./);
    }),
  );

  test(
    `${name}: the repeat of a timed-out write has its key, and others wait for it`,
    scripted(async () => {
      const later = [{ toolCalls: [{ name: "look" }], delayMs: 15 }, ["note"]];
      await (
        await ask([
          [
            [name, [["stuck"]]],
            [name, later],
          ],
          [[name, [["stuck"]]]],
        ])
      ).runTools();
      const [key] = writes();
      expect(writes()).toEqual([key, "look", "unstuck", "note", key]);
      await sleep(40);
    }),
  );
}

test(
  "the writes inside a repeated sub-agent do not wait for it",
  scripted(async () => {
    let count = 0;
    const failing = scriptedModel((request) =>
      ++count === 2 ? faults.badRequest() : follow(request),
    );
    const repeated: [string, Plan] = ["confirmed", [["note"]]];
    await llm.withModel(failing, async () =>
      (await ask([[repeated], [repeated]])).runTools({ approve: () => true }),
    );
    expect(log).toEqual(["note"]);
  }),
);

test(
  "an override that drops a sub-agent's arguments is told so",
  scripted(async () => {
    class Override extends Desk {
      override expert(plan: string) {
        return super.expert(plan);
      }
    }
    expect((await execute(new Override(), "expert", { plan: "[]" })).error?.message).toMatch(
      /An override/,
    );
  }),
);

test(
  "the id of an ordinary approval never approves the next, where a server uses its ids again",
  scripted(async () => {
    const first = await ask([["pay"], ["pay"]]);
    const { id } = first.pendingApprovals[0]!;
    const second = await llm.restore((await approveAll(first)).save(), {
      tools: [desk],
      ctx: session(),
    });
    expect(() => second.approve(id)).toThrow(/no call with the id "call_0"/);
    expect([(await approveAll(second)).toolCalls, log]).toEqual([[], ["pay ada", "pay ada"]]);
  }),
);
