import { getEventListeners } from "node:events";
import { describe, expect, test } from "@jest/globals";
import { llm } from "toolscope";
import { scriptedModel } from "toolscope/testing";
import { Project } from "../../../test/support/project";

const parameters = { type: "object" } as const;
const PAY = { toolCalls: [{ name: "pay" }] };

/** A run whose first write aborts the call's signal. */
function abortedRun(write: llm.WriteKind = "idempotent") {
  const user = new AbortController();
  const paid: number[] = [];
  const pay = llm.tool({ name: "pay", parameters, write, run: () => (paid.push(1), user.abort()) });
  const model = scriptedModel(({ messages }) => (messages.length < 7 ? PAY : "Done."));
  return { user, paid, model, options: { tools: [pay], signal: user.signal } };
}
const fresh = () => ({ signal: new AbortController().signal });

async function byHand(first: llm.AnyResponse, options: () => object) {
  let response = first;
  do response = await response.resume(await response.executeTools(options()), options());
  while ((await response.executeTools(options())).length > 0);
}

describe.each(["call", "stream"] as const)("the signal of a %s", (method) => {
  test.each<[string, (first: llm.AnyResponse) => Promise<unknown>]>([
    ["runTools", (first) => first.runTools()],
    ["runTools with a signal of its own", (first) => first.runTools(fresh())],
    ["a loop", (first) => byHand(first, () => ({}))],
    ["a loop that gives each step a signal", (first) => byHand(first, fresh)],
    [
      "a loop that adds words",
      async (first) => first.resume([...(await first.executeTools()), "So?"]),
    ],
  ])("stops %s", async (_name, finish) => {
    const { paid, model, options } = abortedRun();
    await expect(finish(await model[method]("Pay.", options))).rejects.toThrow(llm.AbortError);
    expect([paid.length, model.requests.length]).toEqual([1, 1]);
  });

  test("keeps its run stopped, until another signal takes its place", async () => {
    const { paid, model, options } = abortedRun();
    const first = await model[method]("Pay.", options);
    await expect(first.runTools()).rejects.toThrow(llm.AbortError);
    await expect(first.runTools()).rejects.toThrow(llm.AbortError);
    expect((await first.runTools(fresh())).text()).toBe("Done.");
    expect(paid).toHaveLength(3);
  });

  test("can be replaced after a pause", async () => {
    const { user, paid, model, options } = abortedRun("confirm");
    const first = await model[method]("Pay.", options);
    await expect(first.runTools()).rejects.toThrow(llm.ApprovalRequiredError);
    user.abort();
    await first.executeTools({ approve: () => true });
    expect(paid).toEqual([]);
    await first.executeTools({ approve: () => true, ...fresh() });
    expect(paid).toEqual([1]);
  });

  test("holds for validate, and not for the user's next message", async () => {
    const user = new AbortController();
    const format = llm.format({ type: "object", properties: {} });
    const first = await scriptedModel(() => "No JSON.")[method]("Go.", {
      format,
      signal: user.signal,
    });
    await first.executeTools();
    user.abort();
    await expect(first.validate()).rejects.toThrow(llm.AbortError);
    expect(await (await first.resume("Again.")).executeTools()).toEqual([]);
  });

  test("does not hold once the user has dropped the open calls", async () => {
    const { user, model, options } = abortedRun();
    const first = await model[method]("Pay.", options);
    if (first instanceof llm.StreamResponse) await first.finish();
    user.abort();
    await first.resume([...first.cancelTools(), "Never mind."]);
    expect(model.lastRequest.text).toBe("Never mind.");
  });

  test("and those of its context and steps have no listener once the run is over", async () => {
    const signals = [fresh(), fresh(), fresh()].map(({ signal }) => signal);
    const { options, model } = abortedRun("confirm");
    const ctx = new llm.Context({ deps: {}, signal: signals[0] });
    const first = await model[method]("Pay.", { ...options, ctx, signal: signals[1] });
    await first.runTools({ approve: () => true, signal: signals[2] });
    await new Promise(setImmediate);
    expect(signals.flatMap((signal) => getEventListeners(signal, "abort"))).toEqual([]);
  });
});

test("aborting a stream whose reply is already whole stops its tools and its loop", async () => {
  const { paid, model, options } = abortedRun();
  const stream = await model.stream("Pay.", { tools: options.tools });
  await stream.finish();
  stream.abort();
  await expect(stream.resume(await stream.executeTools())).rejects.toThrow(llm.AbortError);
  expect(paid).toEqual([]);
  expect((await stream.runTools(fresh())).text()).toBe("Done.");
});

test("a call's timeoutMs binds each request of its run, and no later run", async () => {
  const pay = llm.tool({ name: "pay", parameters, run() {} });
  const model = scriptedModel([PAY, PAY, "Done.", "Welcome."]);
  const last = await (await model.call("Pay.", { tools: [pay], timeoutMs: 300 })).runTools();
  await last.resume("Thanks.");
  expect(model.requests.map(({ timeoutMs }) => timeoutMs)).toEqual([300, 300, 300, undefined]);
});

test("an abort still reaches a tool after another call has rejected", async () => {
  const user = new AbortController();
  const stopped = new Promise((run) => {
    const wait = llm.tool({
      name: "wait",
      parameters,
      run: (_args, { signal }) => new Promise(() => signal.addEventListener("abort", run)),
    });
    const tool: llm.ToolMiddleware = (each, next) =>
      each.toolCall.name === "wait" ? next() : Promise.reject(new Error("Rejected."));
    void scriptedModel([{ toolCalls: [{ name: "wait" }, { name: "other" }] }])
      .call("Go.", { tools: [wait], middleware: [{ tool }], signal: user.signal })
      .then((response) => response.executeTools(fresh()))
      .catch(() => setTimeout(() => user.abort()));
  });
  await expect(stopped).resolves.toMatchObject({ type: "abort" });
});

// In a process of its own, since Jest hides unhandled rejections and has no collector to call.
async function outputOf(program: string) {
  const project = new Project({
    "main.cjs": `const { llm } = require("toolscope");
      const pay = llm.tool({ name: "pay", parameters: { type: "object" }, write: "confirm", run: async () => 1 });
      const format = llm.format({ type: "object", properties: {} });
      // Not a scripted model, which keeps its requests and so the history.
      llm.registerProvider({ id: "own", async send({ messages }, emit) {
        const kind = messages.some(({ role }) => role === "assistant") ? "text" : "tool_call";
        await emit({ type: kind + "_start_chunk", id: "1", name: "pay" });
        await emit({ type: kind + "_chunk", delta: "{}" });
        await emit({ type: kind + "_end_chunk" });
      } });
      const model = llm.model("own/model");
      (async () => { ${program} })();`,
  });
  return project.output("node", ["--expose-gc", "main.cjs"]);
}

test("an abort after any number of microtasks is never an unhandled rejection", async () => {
  const outcomes = await outputOf(`
    const outcomes = new Set();
    for (const method of ["call", "stream"]) for (const where of ["call", "ctx", "step", "own"])
      for (let wait = 0; wait < 250; wait++) {
        const user = new AbortController();
        const at = (name) => (name === where ? user.signal : new AbortController().signal);
        let first;
        (async () => {
          for (let tick = 0; tick < wait; tick++) await null;
          where === "own" ? first?.abort?.() : user.abort();
        })();
        try {
          const ctx = new llm.Context({ deps: {}, signal: at("ctx") });
          first = await model[method]("Go.", { tools: [pay], format, ctx, signal: at("call") });
          await (await first.runTools({ approve: async () => true, signal: at("step") })).validate();
          outcomes.add("done");
        } catch (error) { outcomes.add(error.name); }
      }
    console.log([...outcomes].sort().join());`);
  expect(outcomes).toBe("AbortError,done\n");
});

test("no mix of signals keeps a finished run alive", async () => {
  const kept = await outputOf(`
    const lasting = new AbortController().signal;
    const kinds = [() => undefined, () => lasting, () => new AbortController().signal,
      () => AbortSignal.any([lasting]), () => AbortSignal.timeout(60_000)];
    const references = [];
    async function run(method, inContext, inCall, inStep) {
      const ctx = new llm.Context({ deps: {}, signal: inContext() });
      const first = await model[method]("Go.", { tools: [pay], ctx, signal: inCall() });
      const last = await first.runTools({ approve: () => true, signal: inStep() });
      references.push(...[ctx, first, last].map((each) => new WeakRef(each)));
    }
    for (const method of ["call", "stream"])
      for (const a of kinds) for (const b of kinds) for (const c of kinds) await run(method, a, b, c);
    for (let round = 0; round < 3; round++) { await new Promise(setImmediate); gc(); }
    console.log(references.length, references.filter((each) => each.deref()).length, lasting.aborted);`);
  expect(kept).toBe("750 0 false\n");
});
