import { describe, expect, jest, test } from "@jest/globals";
import { trace as api, SpanStatusCode } from "@opentelemetry/api";
import { currentSession, session, span, trace, uninstrumentLlm } from "@toolscope/otel";
import { llm } from "toolscope";
import { obliging, pause, reset, type Sdk, toolOf, useSdk } from "./support";

let sdk: Sdk;
useSdk((made) => (sdk = made));

describe("trace", () => {
  test("keeps a method sync, and records its tags and metadata", () => {
    class Counter {
      step = 2;
      @trace({ tags: ["math"], metadata: { team: "a" } })
      add(n: number) {
        return n + this.step;
      }
    }
    expect([new Counter().add(1), Counter.prototype.add.name]).toEqual([3, "add"]);
    expect(sdk.one("Counter.add").attributes).toEqual({
      "code.function.name": "Counter.add",
      "toolscope.trace.tags": ["math"],
      "toolscope.trace.metadata.team": "a",
    });
  });

  test("covers an async function to its end, and passes on what it throws", async () => {
    const error = new RangeError("No.");
    const work = trace(async function load() {
      await pause();
      span("inner", () => undefined);
      throw error;
    });
    await expect(work()).rejects.toBe(error);
    expect(sdk.tree).toBe("load(inner)");
    expect(sdk.one("load")).toMatchObject({
      status: { code: SpanStatusCode.ERROR },
      attributes: { "error.type": "RangeError" },
    });
  });

  test("keeps the metadata that is on a method", () => {
    const route = (_target: object, _key: string, { value }: PropertyDescriptor) =>
      Reflect.defineMetadata("path", "/ask", value);
    class Controller {
      @trace
      @route
      ask() {}
    }
    expect(Reflect.getOwnMetadata("path", Controller.prototype.ask)).toBe("/ask");
  });

  test("returns a query builder unstarted, and a promise with its own members", async () => {
    // oxlint-disable-next-line unicorn/no-thenable -- That is what a query builder is.
    const builder = { then: jest.fn() };
    const task = Object.assign(Promise.resolve(1), { cancel() {} });
    expect(trace(() => builder)()).toBe(builder);
    expect(trace(() => task)()).toBe(task);
    await task;
    expect([builder.then.mock.calls, sdk.tree]).toEqual([[], "anonymous, anonymous"]);
  });

  test("keeps a free call's members, and its request lazy", async () => {
    const model = obliging();
    const ask = trace(
      llm.call(model, function recommend(genre: string) {
        return genre;
      }),
    );
    const request = ask("crime");
    await pause();
    expect([model.requests, ask.defaultModel]).toEqual([[], model]);
    expect(await request).toBe(await request);
    await (await ask.stream("crime")).runTools();
    const once = "recommend(invoke_agent recommend(chat))";
    expect(sdk.tree).toBe(`${once}, ${once}`);
  });

  test("exports the span of a request that is never sent", () => {
    void trace(
      llm.call(obliging(), () => "Go."),
      { name: "unsent" },
    )();
    uninstrumentLlm();
    expect(sdk.tree).toBe("unsent");
  });

  test("refuses an unknown option, and a field", () => {
    expect(() => trace({ tag: "a" } as any)).toThrow('trace() has no option "tag"');
    expect(() => trace({}, "size", undefined as any)).toThrow(
      "@trace is on size, which is not a method",
    );
  });
});

describe("span", () => {
  test("records attributes, events and logs", () => {
    const ids = span("job", { size: 1 }, (job) => {
      job.set({ user: "a" });
      job.event("cached", { hits: 2 });
      for (const level of ["debug", "info", "warning"] as const) job[level]("Hello.");
      return { spanId: job.spanId, traceId: job.traceId };
    });
    const job = sdk.one("job");
    expect(job.spanContext()).toMatchObject(ids);
    expect([job.attributes, job.status.code]).toEqual([
      { size: 1, user: "a" },
      SpanStatusCode.UNSET,
    ]);
    expect(job.events.map(({ name, attributes }) => [name, attributes])).toEqual([
      ["cached", { hits: 2 }],
      ...["debug", "info", "warning"].map((level) => ["log", { level, message: "Hello." }]),
    ]);
  });

  test.each(["error", "critical"] as const)("fails at the level %s", (level) => {
    span("job", (job) => job[level]("No stock."));
    expect(sdk.one("job").status.code).toBe(SpanStatusCode.ERROR);
  });

  test("needs a function", () => {
    expect(() => (span as any)("job")).toThrow("span() needs a name and a function");
  });
});

describe("session", () => {
  test("marks every span of its own task, and of no other", async () => {
    const query = toolOf("query", () =>
      pause().then(() => api.getTracer("db").startSpan("sql").end()),
    );
    const ask = llm.call(obliging(), { tools: [query] }, () => "Go.");
    await Promise.all(
      ["a", "b"].map(async (id) => {
        // The request is sent, and its tools run, after session() has returned.
        const response = await session({ id, attributes: { user: id } }, () =>
          span(id, () => ask()),
        );
        await response.runTools();
      }),
    );
    for (const id of ["a", "b"]) {
      const { traceId } = sdk.one(id).spanContext();
      const marks = sdk.spans
        .filter((each) => each.spanContext().traceId === traceId)
        .map(({ attributes }) => [attributes["session.id"], attributes["toolscope.session.user"]]);
      expect(marks).toEqual(Array.from({ length: 6 }, () => [id, id]));
    }
  });

  test("nests, makes up an id, and works with no SDK", async () => {
    reset();
    await session({}, async (outer) => {
      await pause();
      expect(session({ id: "inner" }, () => currentSession()?.id)).toBe("inner");
      expect(currentSession()).toBe(outer);
      expect(outer.id).toMatch(/^[\da-f-]{36}$/);
    });
    expect(currentSession()).toBeNull();
  });
});
