import { expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { call, llm, tool } from "toolscope";
import { faults, type SentRequest, scriptedModel, type Turn } from "toolscope/testing";
import { checkWellFormed, collect } from "../../../test/support/events";
import { sleep } from "../../../test/support/tools";

interface Step {
  fault: "none" | "once" | "midway" | "fatal";
  calls: { name: string; plan?: Step[] }[];
}

const { plan } = fc.letrec<{ plan: Step[]; toolCall: Step["calls"][number] }>((tie) => ({
  plan: fc.array(
    fc.record({
      fault: fc.constantFrom<Step["fault"]>(...Array(9).fill("none"), "once", "midway", "fatal"),
      calls: fc.array(tie("toolCall"), { minLength: 1, maxLength: 3 }),
    }),
    { maxLength: 3 },
  ),
  toolCall: fc.oneof(
    { maxDepth: 2 },
    fc.record({
      name: fc.constantFrom("read", "slow", "throws", "late", "pay", "note", "unknown"),
    }),
    fc.record({ name: fc.constantFrom("agent", "agent", "byHand"), plan: tie("plan") }),
  ),
}));

class Desk {
  readonly ran: string[] = [];
  @tool read(ctx: llm.Context) {
    ctx.progress(this.ran.push(ctx.idempotencyKey));
  }
  @tool async slow(ctx: llm.Context) {
    await sleep(2);
    ctx.progress("late or not");
  }
  @tool({ timeoutMs: 1 }) async late(ctx: llm.Context) {
    await (await this.help(ctx, "[]").catch(() => undefined), sleep(3));
  }
  @tool throws() {
    throw new Error("Broken.");
  }
  @tool({ write: "confirm" }) pay(ctx: llm.Context) {
    this.ran.push(ctx.idempotencyKey);
  }
  @tool({ write: "idempotent" }) note(ctx: llm.Context) {
    this.ran.push(ctx.idempotencyKey);
  }
  @tool @call("a/b", { tools: (self) => [self] }) agent(plan: string) {
    return llm.ask(plan);
  }
  @tool async byHand(ctx: llm.Context, plan: string) {
    return (await this.help(ctx, plan).stream()).runTools();
  }
  @call("a/b", { tools: (self) => [self] }) help(_ctx: llm.Context, plan: string) {
    return llm.ask(plan);
  }
}

function following() {
  const failed = new WeakSet<object>();
  return ({ messages }: SentRequest): Turn => {
    const steps: Step[] = JSON.parse((messages[0] as any).content[0].text);
    const { fault = "none", calls = [] } = steps[(messages.length - 1) / 2] ?? {};
    if (fault !== "none" && !failed.has(messages.at(-1)!)) {
      failed.add(messages.at(-1)!);
      if (fault === "midway") return { text: "Half a", error: faults.connection() };
      return { error: fault === "once" ? faults.server() : faults.badRequest() };
    }
    const toolCalls = calls.map(({ name, plan }) => ({
      name,
      args: plan && { plan: JSON.stringify(plan) },
    }));
    return { text: "Some words, in several deltas.", toolCalls, usage: { inputTokens: 1 } };
  };
}

const settings = fc.record({
  isStreamed: fc.boolean(),
  isByHand: fc.boolean(),
  retries: fc.boolean(),
  approves: fc.boolean(),
  restores: fc.boolean(),
  abortAt: fc.option(fc.nat(80), { freq: 2 }),
  maxTotalTokens: fc.option(fc.integer({ min: 1, max: 8 }), { freq: 2, nil: undefined }),
});

test("whatever the replies, faults, aborts and nesting, every run's events are well formed", async () => {
  const endings = new Set<string>();
  const property = fc.property(plan, settings, async (steps, given) => {
    const [desk, controller, heard] = [new Desk(), new AbortController(), [] as llm.RunEvent[]];
    const remove = llm.use({
      onEvent(event, run) {
        // A call that outlives its tool is on its own, and a sub-agent never is.
        if (run.name === "agent") heard.push({ type: "run_start", runId: "escaped" });
        if (event.type === "run_start" && run.name === "main") own.add(run);
        if (own.has(run) && heard.push(event) === given.abortAt) controller.abort();
      },
    });
    const own = new Set<llm.RunInfo>();
    const { maxTotalTokens } = given;
    const main = llm.call(
      "a/b",
      { tools: [desk], maxTotalTokens },
      function main(_ctx: llm.Context) {
        return JSON.stringify(steps);
      },
    );
    const ctx = new llm.Context({ deps: {}, signal: controller.signal });
    const approve = given.approves ? () => true : undefined;

    async function step(response: llm.Response): Promise<llm.Response> {
      if (given.isByHand) {
        for (
          let each = response;
          ;
          each = await each.resume(await each.executeTools({ approve }))
        ) {
          if (each instanceof llm.StreamResponse) await each.finish();
          if (each.toolCalls.length === 0) return each;
        }
      }
      const run = response.run({ approve });
      const events = await collect(run);
      checkWellFormed(events);
      expect(events.filter(({ type }) => type === "run_start")).toEqual([
        { type: "run_start", runId: run.id },
      ]);
      return run.finish();
    }

    async function converse() {
      let response = (await (given.isStreamed ? main.stream(ctx) : main(ctx))) as llm.Response;
      for (;;) {
        response = await step(response).catch((error) =>
          error instanceof llm.ApprovalRequiredError ? error.response : Promise.reject(error),
        );
        if (response.pendingApprovals.length === 0) return response.toolCalls.length;
        if (given.restores) response = await llm.restore(response.save(), { call: main, ctx });
        for (const { id } of response.pendingApprovals) response.approve(id);
      }
    }

    const model = scriptedModel(following());
    const outcome = await llm
      .withModel(given.retries ? llm.retryModel(model) : model, converse)
      .catch((error) => error)
      .finally(remove);
    if (!/^(0$|(Abort|BadRequest|Connection|TokenBudget)Error)/.test(String(outcome)))
      throw outcome;
    checkWellFormed(heard);
    expect(new Set(desk.ran).size).toBe(desk.ran.length);
    for (const event of heard) if (event.type === "run_end") endings.add(event.status);
  });
  await fc.assert(property, { seed: 13, numRuns: Number(process.env.RUNS ?? 400) });
  expect([...endings].sort()).toEqual(["aborted", "done", "failed", "paused"]);
}, 600_000);
