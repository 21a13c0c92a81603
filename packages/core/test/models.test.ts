import { describe, expect, test } from "@jest/globals";
import { call, llm, prompt, retry, tool } from "toolscope";
import { faults, scriptedModel } from "toolscope/testing";
import { sleep } from "../../../test/support/tools";
import { MODELS, useVendors } from "../../../test/support/vendors";

const server = useVendors();

function Timed(_target: object, _key: string, descriptor: PropertyDescriptor) {
  const method = descriptor.value;
  descriptor.value = async function (...args: unknown[]) {
    return await method.apply(this, args);
  };
}

class Library {
  @tool find() {}

  @call(MODELS.anthropic, { maxTokens: 50, tools: (self: Library) => [self] })
  recommend(genre: string) {
    return llm.ask([llm.messages.system("Be brief."), llm.messages.user(genre)]);
  }

  @retry({ maxRetries: 5 })
  @call(MODELS.anthropic)
  async patient(genre: string) {
    return llm.ask(genre);
  }

  @call(MODELS.anthropic) @Timed inner(genre: string) {
    return llm.ask(genre);
  }

  @Timed @call(MODELS.anthropic) outer(genre: string) {
    return llm.ask(genre);
  }

  @prompt anyModel(_model: llm.ModelLike) {
    return llm.ask("Go.");
  }
}
const library = new Library();

describe("withModel", () => {
  test("replaces a call's model and all its params, and keeps its tools", async () => {
    const response = await llm.withModel(llm.model(MODELS.chat, { seed: 1 }), () =>
      library.recommend("a"),
    );
    expect(server.last.body).toMatchObject({ seed: 1, tools: [{ function: { name: "find" } }] });
    expect([response.params, response.providerModelName]).toEqual([
      { seed: 1 },
      "gpt-5-mini:completions",
    ]);
    expect((await response.resume("More.")).modelId).toBe(MODELS.chat);
  });

  test("nests, and ends with its function, thrown or not", async () => {
    const seen = await llm.withModel("a/outer", async () => {
      const inner = await llm.withModel(
        "a/inner",
        async () => (await sleep(1), llm.useModel("a/own").modelId),
      );
      await llm.withModel("a/failing", () => Promise.reject(new Error())).catch(() => undefined);
      return [inner, llm.modelFromContext()?.modelId];
    });
    expect([...seen, llm.modelFromContext(), llm.useModel("a/own", { seed: 1 }).params]).toEqual([
      "a/inner",
      "a/outer",
      null,
      { seed: 1 },
    ]);
  });

  test("keeps concurrent tasks apart", async () => {
    const texts = await Promise.all(
      Array.from({ length: 50 }, (_, task) =>
        llm.withModel(
          scriptedModel(() => ({ text: `${task}`, delayMs: (task * 7) % 5 })),
          async () => {
            await sleep((task * 3) % 5);
            const stream = await (await library.inner("a").stream()).resume("b");
            await stream.finish();
            return Number(stream.text());
          },
        ),
      ),
    );
    expect(texts).toEqual([...Array(50).keys()]);
  });

  test("affects resume, but not a Model that is named", async () => {
    const response = await library.recommend("a");
    const direct = llm.model(MODELS.responses);
    const ids = await llm.withModel(MODELS.google, async () => [
      response.model.modelId,
      ...[
        await response.resume("b"),
        await response.resume("b", { model: direct }),
        await direct.call("a"),
        await direct.resume({ response, content: "b" }),
        await library.anyModel(direct),
        await llm.callOf(library, "recommend").prompt(direct, "a"),
      ].map(({ modelId }) => modelId),
    ]);
    expect(ids).toEqual([MODELS.google, MODELS.google, ...Array(5).fill(MODELS.responses)]);
    expect(response.model).toEqual(llm.model(MODELS.anthropic, { maxTokens: 50 }));
  });

  test("keeps the call's retry settings, unless it brings its own", async () => {
    const failing = scriptedModel([faults.server()]);
    await expect(llm.withModel(failing, () => library.patient("a"))).rejects.toThrow(
      "6 tries failed",
    );
    await expect(
      llm.withModel(llm.retryModel(failing, { maxRetries: 1 }), () => library.patient("a")),
    ).rejects.toThrow("2 tries failed");
    expect((await library.patient("a")).retryConfig?.maxRetries).toBe(5);
  });
});

test("model.resume and resumeStream go on from either kind of response", async () => {
  const model = llm.model(MODELS.google);
  for (const response of [await library.recommend("a"), await library.recommend("a").stream()]) {
    const whole = await model.resume({ response, content: "b" });
    const stream = await model.contextResumeStream({
      response,
      content: "b",
      ctx: new llm.Context({ deps: 1 }),
    });
    await stream.finish();
    expect([whole, stream]).toEqual([expect.any(llm.Response), expect.any(llm.StreamResponse)]);
    expect(
      [whole, stream].map(({ messages, providerId, toolkit }) => [
        messages.length,
        providerId,
        Object.keys(toolkit.toolsDict),
      ]),
    ).toEqual(Array(2).fill([5, "google", ["find"]]));
  }
  await expect(model.resume({ content: "b" } as never)).rejects.toThrow("{ response, content }");
  expect([model.providerId, typeof model.provider.send]).toEqual(["google", "function"]);
});

describe("a call's prompt", () => {
  test("of a free function", async () => {
    const fn = async (genre: string) => `A ${genre} book?`;
    const format = llm.format<string>();
    const recommend = llm.retry(llm.call(MODELS.chat, { seed: 2, tools: [library], format }, fn), {
      maxRetries: 7,
    });
    expect(await recommend.prompt.messages("sad")).toEqual([llm.messages.user("A sad book?")]);
    expect([
      recommend.prompt.fn,
      recommend.prompt.format,
      recommend.prompt.toolkit.tools[0]!.name,
    ]).toEqual([fn, format, "find"]);
    expect(
      llm.withModel("a/b", () => [
        recommend.model.modelId,
        recommend.model.retryConfig?.maxRetries,
        recommend.defaultModel.params,
      ]),
    ).toEqual(["a/b", 7, { seed: 2 }]);
    expect(server.exchanges).toEqual([]);
    expect([
      (await recommend.call("a")).modelId,
      (await recommend.prompt.call(MODELS.google, "a")).modelId,
    ]).toEqual([MODELS.chat, MODELS.google]);
  });

  test("of a method", async () => {
    expect(await library.recommend("sad").messages()).toEqual([
      llm.messages.system("Be brief."),
      llm.messages.user("sad"),
    ]);
    for (const name of ["patient", "inner"] as const)
      expect(await llm.callOf(library, name).prompt.messages("sad")).toEqual([
        llm.messages.user("sad"),
      ]);
    expect(llm.callOf(library, "outer").defaultModel).toBeInstanceOf(llm.Model);
    expect(server.exchanges).toEqual([]);
    expect(await llm.callOf(library, "patient").stream("a")).toBeInstanceOf(llm.StreamResponse);
  });

  test("can still be sent after it was rendered, and an empty one throws", async () => {
    const request = library.recommend("a");
    const rendered = await request.messages();
    expect((await request).messages.slice(0, -1)).toEqual(rendered);
    await expect(llm.prompt(() => []).messages()).rejects.toThrow("empty list");
    await expect(llm.prompt(() => "a")(undefined as never)).rejects.toThrow("not a model id");
  });
});

test("a message's name is sent over Chat Completions, and is saved", async () => {
  const messages = [
    llm.messages.user("a", { name: "Ada L" }),
    llm.messages.assistant("b", { modelId: null, providerId: null, name: "bot" }),
    llm.messages.user("c"),
  ];
  const response = await llm.model(MODELS.chat).call(messages);
  expect(server.last.body.messages.map(({ name }: any) => name)).toEqual([
    "Ada_L",
    "bot",
    undefined,
  ]);
  expect((await llm.restore(response.save())).messages).toEqual(response.messages);
});

test("withModel holds in a generator that is read outside it", async () => {
  const ask = llm.call("openai/gpt-5-mini", () => "Go.");
  const replies = llm.withModel(scriptedModel(["One.", "Two."]), async function* () {
    yield (await ask()).text();
    yield (await ask()).text();
  });
  const seen = [];
  for await (const text of replies) seen.push(text, llm.modelFromContext());
  expect(seen).toEqual(["One.", null, "Two.", null]);
});

test.each<[() => unknown, RegExp]>([
  [
    () => llm.model("a/b", { thinking: { level: "low", include_thoughts: true } as never }),
    /includeThoughts/,
  ],
  [
    () => llm.messages.user("a", llm.Image.fromUrl("https://example.com/a.png") as never),
    /one list/,
  ],
  [() => llm.messages.user("a", "b" as never), /one list/],
  [() => llm.messages.assistant("a", "b" as never), /one list/],
  [() => llm.messages.user(Buffer.from("a") as never), /llm\.Image/],
  [async () => (await scriptedModel(["a"]).call("Go.")).validate(3 as never), /maxRetries/],
  [() => scriptedModel([{ usage: { input_tokens: 1 } as never }]).call("Go."), /inputTokens/],
  [() => scriptedModel([{ finishReason: "stop" as never }]).call("Go."), /max_tokens/],
])("a slip is refused, not dropped: %#", async (slip, message) => {
  await expect((async () => slip())()).rejects.toThrow(message);
});
