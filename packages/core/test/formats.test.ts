import { describe, expect, test } from "@jest/globals";
import { IsInt, Max, Min, ValidateBy } from "class-validator";
import * as fc from "fast-check";
import { call, llm, prompt, tool } from "toolscope";
import { scriptedModel } from "toolscope/testing";
import { z } from "zod";
import { ANSWER_TOOL, sentSchema } from "../../../test/support/obliging-model";
import { checkStrict } from "../../../test/support/chat-server";
import { type Exchange, MODELS, useVendors } from "../../../test/support/vendors";

const server = useVendors();

class Author {
  name!: string;
}

/** A book worth reading. */
class Book {
  /** In capitals. */
  title!: string;
  author!: Author;
  @IsInt() @Min(1) @Max(5) rating!: number;
  published?: Date;

  label() {
    return `${this.title} by ${this.author.name}`;
  }
}

class Shelf {
  /** Looks a book up. */
  @tool find(isbn: string) {
    return `Found ${isbn}`;
  }
}

const DUNE = { title: "DUNE", author: { name: "Herbert" }, rating: 5 };
const offersAnswerTool = ({ tools }: Exchange) => tools.some(({ name }) => name === ANSWER_TOOL);
/** Answers in whichever way the request asks. */
const answers = (value: unknown) => (exchange: Exchange) =>
  offersAnswerTool(exchange) ? { calls: [[ANSWER_TOOL, value]] } : { text: JSON.stringify(value) };
const reply = <Answer>(format: llm.FormatSpec<Answer>, text: string | string[]) =>
  scriptedModel([{ text }]).call("Go.", { format });
function thrown(action: () => unknown): any {
  try {
    action();
  } catch (error) {
    return error;
  }
}

describe.each(Object.entries(MODELS))("on %s", (_protocol, id) => {
  const model = new llm.Model(id);

  describe.each(["call", "stream"] as const)("by %s", (send) => {
    test.each([undefined, "strict", "tool", "json"] as const)(
      "mode %s works with tools, and across resume",
      async (mode) => {
        server.script(
          { calls: [["find", { isbn: "1" }]] },
          answers(DUNE),
          answers({ ...DUNE, rating: 2 }),
        );
        const messages = [llm.messages.system("Be brief."), llm.messages.user("A book?")];
        const first = await model[send](messages, {
          format: llm.format(Book, { mode }),
          tools: [new Shelf()],
        });
        const response = await first.runTools();
        expect(response.parse()).toBeInstanceOf(Book);
        expect(response.parse().label()).toBe("DUNE by Herbert");
        expect([response.toolCalls, response.format?.mode]).toEqual([[], mode ?? "strict"]);

        const [book, last] = await (await response.resume("A worse one?")).validate();
        expect([book.rating, server.exchanges.length]).toEqual([2, 3]);
        expect(sentSchema(server.last)?.properties.title.description).toBe(
          (mode ?? "strict") === "strict" ? "In capitals." : undefined,
        );
        const instructions = last.format!.formattingInstructions;
        expect(last.messages[0]).toEqual(
          llm.messages.system(instructions ? `Be brief.\n${instructions}` : "Be brief."),
        );
        expect(JSON.stringify(server.last.body).split("Give your final answer").length - 1).toBe(
          instructions ? 1 : 0,
        );
      },
    );

    test("validate sends the faults back", async () => {
      server.script(answers({ ...DUNE, rating: 9, extra: 1 }), answers(DUNE));
      const [book, response] = await (
        await model[send]("A book?", { format: Book, tools: [new Shelf()] })
      ).validate();
      expect(book).toEqual(DUNE);
      expect(response.messages).toHaveLength(4);
      expect(JSON.stringify(server.last.body)).toMatch(
        /- rating: .*- extra: is not declared|- extra: is not declared.*- rating: /,
      );
    });
  });

  test("a list is asked for under `output`, and given without it", async () => {
    server.script(answers({ output: [DUNE] }));
    const books = (await model.call("Books?", { format: llm.format<Book[]>() })).parse();
    expect(books[0]).toBeInstanceOf(Book);
    expect(sentSchema(server.last)).toMatchObject({ type: "object", required: ["output"] });
  });

  test("a conversation moves here from another provider's tool mode", async () => {
    server.script(answers(DUNE));
    const first = await new llm.Model("anthropic/claude-sonnet-4-0").call("A book?", {
      format: Book,
    });
    const next = await model.resume({ response: first, content: "Again." });
    expect([first.format?.mode, next.format?.mode, next.parse()]).toEqual(["tool", "strict", DUNE]);
    expect(JSON.stringify(server.last.body)).not.toContain(ANSWER_TOOL);
  });
});

describe("the mode", () => {
  const modeOn = async (id: string, options: llm.RequestOptions = {}, params = {}) => {
    server.script(answers(DUNE));
    return (await new llm.Model(id, params).call("Go.", { format: Book, ...options })).format?.mode;
  };

  test("is the best that the model and the schema allow", async () => {
    for (const id of ["ollama", "openrouter"] as const)
      llm.registerProvider(id, { baseUrl: server.origin, apiKey: "k" });
    const tools = [new Shelf()];
    expect([
      await modeOn("openai/gpt-4-turbo:completions"),
      await modeOn("openai/gpt-4o:completions"),
      await modeOn("google/gemini-2.5-flash"),
      await modeOn("google/gemini-2.5-flash", { tools }),
      await modeOn("ollama/llama3"),
      await modeOn("openrouter/openai/gpt-5"),
      await modeOn("openrouter/meta/llama"),
      await modeOn(MODELS.responses, { format: llm.format<Record<string, number>>() }),
    ]).toEqual(["tool", "strict", "strict", "tool", "tool", "strict", "tool", "tool"]);
  });

  test("that cannot be had is refused before any request", async () => {
    const tools = [new Shelf()];
    for (const attempt of [
      () => modeOn("anthropic/claude-sonnet-4-0", { format: llm.format(Book, { mode: "strict" }) }),
      () =>
        modeOn("google/gemini-2.5-flash", { format: llm.format(Book, { mode: "json" }), tools }),
      () =>
        modeOn("google/gemini-2.5-flash", { format: llm.format(Book, { mode: "strict" }), tools }),
      () => modeOn(MODELS.chat, { format: llm.format<[number, string]>({ mode: "strict" }) }),
    ])
      await expect(attempt()).rejects.toThrow(llm.FeatureNotSupportedError);
    expect(server.exchanges).toEqual([]);
  });

  test("falls back to the tool where the server refuses the schema, and remembers that", async () => {
    const format = llm.format(z.object({ a: z.number() }));
    server.script((exchange) =>
      sentSchema(exchange)
        ? exchange.reply
            .writeHead(400)
            .end('{"error":{"message":"The compiled grammar is too large"}}')
        : answers({ a: 1 })(exchange),
    );
    for (const _turn of [1, 2])
      expect((await new llm.Model(MODELS.anthropic).call("Go.", { format })).parse()).toEqual({
        a: 1,
      });
    expect(server.exchanges.map(offersAnswerTool)).toEqual([false, true, true]);
  });

  test("tool forces its tool when alone, and some tool beside others, where the model allows it", async () => {
    const format = llm.format(Book, { mode: "tool" });
    const choice = async (...args: Parameters<typeof modeOn>) => (
      await modeOn(...args),
      server.last.body.tool_choice
    );
    expect(await choice(MODELS.anthropic, { format })).toEqual({ type: "tool", name: ANSWER_TOOL });
    expect(await choice(MODELS.anthropic, { format, tools: [new Shelf()] })).toEqual({
      type: "any",
    });
    expect(
      await choice(MODELS.anthropic, { format, tools: [new Shelf()], toolChoice: "none" }),
    ).toEqual({ type: "tool", name: ANSWER_TOOL });
    expect(
      await choice(MODELS.anthropic, { format }, { thinking: { level: "low" } }),
    ).toBeUndefined();
    await modeOn(MODELS.chat, { format, tools: [new Shelf()], toolChoice: "required" });
    expect(offersAnswerTool(server.last)).toBe(false);
  });

  test("json uses the provider's JSON mode, unless no message says JSON", async () => {
    await modeOn(MODELS.chat, { format: llm.format(Book, { mode: "json" }) });
    expect(server.last.body.response_format).toEqual({ type: "json_object" });
    expect(server.last.body.messages[0].content).toContain('\n  "properties": {\n');
    await modeOn(MODELS.responses, {
      format: llm.format(Book, { mode: "json", formattingInstructions: "A book, please." }),
    });
    expect(server.last.body.text).toBeUndefined();
  });

  test("strict keeps to OpenAI's rules, and its nulls mean absent", async () => {
    server.script(answers({ ...DUNE, published: null }));
    const response = await new llm.Model(MODELS.chat).call("Go.", { format: Book });
    checkStrict(sentSchema(server.last));
    expect(server.last.body.response_format.json_schema).toMatchObject({
      name: "Book",
      description: "A book worth reading.",
      strict: true,
    });
    expect(response.parse().published).toBeUndefined();
  });

  test("strict shares Anthropic's output_config with the effort, and its budget with the tools", async () => {
    const optional = (count: number) =>
      z.object(
        Object.fromEntries(
          Array.from({ length: count }, (_, at) => [`f${at}`, z.string().optional()]),
        ),
      );
    const tools = [llm.tool({ name: "wide", parameters: optional(10), run: () => 1 })];
    await modeOn(
      "anthropic/claude-opus-4-7",
      { format: optional(20), tools },
      { thinking: { level: "high" } },
    );
    expect(server.last.body.output_config).toMatchObject({
      effort: "high",
      format: { type: "json_schema" },
    });
    expect(server.last.tools[0]!.strict).toBeFalsy();
  });

  test("is json for a provider of your own, which need know nothing of formats", async () => {
    llm.registerProvider({
      id: "own",
      async send({ messages }, emit) {
        const delta = JSON.stringify({ ...DUNE, title: messages[0]!.role });
        for (const chunk of [
          { type: "text_start_chunk" },
          { type: "text_chunk", delta },
          { type: "text_end_chunk" },
        ] as const)
          await emit(chunk);
      },
    });
    expect((await new llm.Model("own/x").call("Go.", { format: Book })).parse().title).toBe(
      "system",
    );
  });
});

describe("a format", () => {
  test("can be any type", async () => {
    type Tree = { value: number; children?: Tree[] };
    const parsed = async (format: llm.Format, value: unknown) =>
      (await reply(format, JSON.stringify(value))).parse();
    expect([
      await parsed(llm.format<number>(), { output: 0 }),
      await parsed(llm.format<boolean>(), { output: false }),
    ]).toEqual([0, false]);
    expect(await parsed(llm.format<"a" | null>(), { output: null })).toBeNull();
    expect(await parsed(llm.format<Set<Date>>(), { output: ["2027-01-01T00:00:00Z"] })).toEqual(
      new Set([new Date("2027-01-01")]),
    );
    expect(await parsed(llm.format<Record<string, bigint>>(), { output: { a: "1" } })).toEqual({
      a: 1n,
    });
    expect(await parsed(llm.format<{ output: string }>(), { output: "a" })).toEqual({
      output: "a",
    });
    expect(await parsed(llm.format<Tree>(), { value: 1, children: [{ value: 2 }] })).toEqual({
      value: 1,
      children: [{ value: 2 }],
    });
    await expect(parsed(llm.format<Tree>(), { value: 1, children: [{}] })).rejects.toMatchObject({
      faults: [{ path: "children[0].value" }],
    });
    await expect(parsed(llm.format<number>(), { output: "1" })).rejects.toMatchObject({
      faults: [{ path: "output" }],
    });
  });

  test("can be a Standard Schema, whose transforms and async rules apply", async () => {
    const word = z
      .string()
      .refine(async (text) => text !== "no", "is banned")
      .transform((text) => text.length);
    expect((await reply(z.object({ word }), '{"word":"yes"}')).parse()).toEqual({ word: 3 });
    expect((await reply(z.array(word), '{"output":["yes"]}')).parse()).toEqual([3]);

    const bad = await reply(z.array(word), '{"output":["no"]}');
    expect(thrown(() => bad.parse()).faults).toEqual([{ path: "output[0]", message: "is banned" }]);
  });

  test("can be JSON Schema, recursive at its root too", async () => {
    const nested = llm.format({
      type: "array",
      items: { anyOf: [{ type: "number" }, { $ref: "#" }] },
    });
    expect((await reply(nested, '{"output":[1,[2,[]]]}')).parse()).toEqual([1, [2, []]]);
    const [list, object] = [
      await reply(nested, '{"output":[{"output":[]}]}'),
      await reply(llm.format({ type: "object", properties: {} }), '{"a":1}'),
    ];
    expect(() => list.parse()).toThrow(llm.ParseError);
    expect(() => object.parse()).toThrow("a: is not declared");
  });

  test("can be a parser, whose exception text stays with the app", async () => {
    const format = llm.outputParser(
      { formattingInstructions: "Write <n>1</n>." },
      async (response) => {
        if (response.text() === "secret") throw new Error("db password CANARY");
        const [, digits] = /<n>(\d+)<\/n>/.exec(response.text()) ?? [];
        if (!digits) throw new llm.ParseError("The <n> tag is missing.");
        return Number(digits);
      },
    );
    const model = scriptedModel(["secret", "7", "<n>7</n>"]);
    const first = await model.call("Go.", { format });
    expect(thrown(() => first.parse()).originalException.message).toContain("CANARY");
    expect((await first.validate({ maxRetries: 2 }))[0]).toBe(7);
    expect(JSON.stringify(model.requests)).not.toContain("CANARY");
    expect(model.lastRequest).toMatchObject({
      system: "Write <n>1</n>.",
      text: expect.stringContaining("tag is missing"),
    });
    expect(() => first.parse({ partial: true })).toThrow("output parser");
    expect(() => llm.format(format, { mode: "json" })).toThrow("cannot have mode");
  });

  test("has a name, description and schema, and a class's own instructions replace the defaults", async () => {
    class Haiku {
      lines!: string[];
      static formattingInstructions() {
        return "Three lines.";
      }
    }
    expect(llm.format(Book)).toMatchObject({
      name: "Book",
      description: "A book worth reading.",
      mode: null,
      formattable: Book,
      schema: { required: ["title", "author", "rating"] },
    });
    for (const format of [
      Haiku,
      llm.format(Haiku, { mode: "json" }),
      llm.format<Haiku>({ mode: "tool" }),
    ]) {
      const model = scriptedModel(() => ({ answer: { lines: [] } }));
      const response = await model.call("Go.", { format });
      await model.call([...response.messages, llm.messages.user("More.")], { format });
      expect(model.requests.map(({ system }) => system)).toEqual(["Three lines.", "Three lines."]);
    }
  });

  test("is taken by every way of calling", async () => {
    class Service {
      @call("a/b", { format: Book }) decorated() {
        return llm.ask("Go.");
      }
      @call("a/b") asked() {
        return llm.ask("Go.", { format: Book });
      }
      @prompt({ format: Book }) prompted(_model: llm.ModelLike) {
        return llm.ask("Go.");
      }
    }
    const [service, model] = [new Service(), scriptedModel(() => ({ answer: DUNE }))];
    const responses = await llm.withModel(model, () =>
      Promise.all([
        service.decorated(),
        service.asked(),
        service.prompted(model),
        llm.call("a/b", { format: Book }, () => "Go.")(),
        llm.prompt({ format: Book }, () => "Go.")(model),
      ]),
    );
    expect(responses.map((response) => response.parse() instanceof Book)).toEqual(
      Array(5).fill(true),
    );
  });

  test.each([
    [() => llm.ask("Go.", { format: String }), /llm\.format<number>/],
    [() => llm.ask("Go.", { format: { type: "object" } as never }), /llm\.format\(schema\)/],
    [() => llm.format(Book, { mode: "xml" as never }), /invalid mode/],
    [() => llm.format({ type: "text" as never }), /"text" is not a JSON Schema type/],
    [() => llm.format().schema, /formats\.test\.ts:\d+.*Write it out/],
    [() => llm.format<{ run: () => void }>().schema, /formats\.test\.ts.*field "run"/],
    [
      () => llm.tool({ name: `${ANSWER_TOOL}2`, parameters: { type: "object" }, run() {} }),
      /reserved/,
    ],
  ])("that is wrong says what to write: %#", (misuse, message) => {
    expect(misuse).toThrow(message);
  });
});

describe("parse", () => {
  const json = JSON.stringify(DUNE);

  test.each([
    [`Sure, {here} it is: ${json} Enjoy {it}.`],
    [`Like {"a": 1}:\n\`\`\`json\r\n${json}\r\n\`\`\``],
    [`\uFEFF${json}\n`],
    [`{"broken": } or ${json}`],
    [`In the style of {"a": 1}: ${json}`],
    [`A draft: {"title": 1}\n\`\`\`\n${json}\n\`\`\``],
  ])("finds the JSON in %j", async (text) => {
    expect((await reply(Book, text)).parse()).toEqual(DUNE);
  });

  test.each([
    ["No."],
    [`[${json},${json}]`],
    [`Two: [${json},${json}]`],
    [`{"books":[${json},`],
    [""],
  ])("takes no part of %j for the answer", async (text) => {
    const response = await reply(Book, text);
    expect(thrown(() => response.parse())).toMatchObject({
      name: "ParseError",
      message: expect.stringMatching(/no valid JSON object|\(answer\): .*object/),
      response,
    });
  });

  test("takes a list or a number without its wrapper", async () => {
    expect((await reply(llm.format<number>(), " 42\n")).parse()).toBe(42);
    expect((await reply(llm.format<number[]>(), "```json\n[1, 2]\n```")).parse()).toEqual([1, 2]);
    expect((await reply(llm.format<Book[]>(), `Here: [${json}]`)).parse()).toEqual([DUNE]);
    const wrong = await reply(llm.format<number[]>(), '["a"]');
    expect(thrown(() => wrong.parse()).faults).toMatchObject([{ path: "[0]" }]);
  });

  test("gives back any JSON value from among any prose", async () => {
    const format = llm.format<unknown>();
    const prose = fc.stringMatching(/^[a-z .:"\n]*$/);
    const value = fc
      .jsonValue({ maxDepth: 3 })
      .filter((each) => !JSON.stringify(each).includes("__proto__"));
    await fc.assert(
      fc.property(
        prose,
        fc.oneof(value, fc.constant('\n```json {"')),
        prose,
        async (before, output, after) => {
          const text = JSON.stringify({ output });
          expect((await reply(format, before + text + after)).parse()).toEqual(
            JSON.parse(text).output,
          );
        },
      ),
      { seed: 6, numRuns: 200 },
    );
  });

  test("refuses a reply that was cut off or refused, even one that parses", async () => {
    const model = scriptedModel([
      { answer: DUNE, finishReason: "max_tokens" },
      { text: "I cannot.", finishReason: "refusal" },
    ]);
    for (const reason of [/cut off.*maxTokens/, /refused/]) {
      const response = await model.call("Go.", { format: Book });
      expect(() => response.parse()).toThrow(reason);
    }
  });

  test("takes 2 MB, and refuses what is too large, too deep or a prototype", async () => {
    const format = llm.format<unknown>();
    expect((await reply(format, JSON.stringify({ output: "a".repeat(2e6) }))).parse()).toHaveLength(
      2e6,
    );
    for (const output of [
      `"${"a".repeat(17e6)}"`,
      "[".repeat(70) + "]".repeat(70),
      '{"__proto__":{}}',
    ]) {
      const response = await reply(format, `{"output":${output}}`);
      expect(() => response.parse()).toThrow(/at most|nested|not allowed/);
    }
  });

  test("enforces an async class-validator rule", async () => {
    class Login {
      @ValidateBy({
        name: "isFree",
        validator: { validate: async (name) => name !== "root", defaultMessage: () => "is taken" },
      })
      name!: string;
    }
    const response = await reply(Login, '{"name":"root"}');
    expect(thrown(() => response.parse()).retryMessage()).toContain("- name: is taken");
  });

  test("gives null without a format", async () => {
    const response = await scriptedModel(["{}"]).call("Go.");
    expect([response.parse(), response.format, await response.validate()]).toEqual([
      null,
      null,
      [null, response],
    ]);
  });

  test("works after saving and loading, which needs the format again", async () => {
    const saved = (await reply(llm.format(Book, { mode: "json" }), json)).save();
    await expect(llm.restore(saved)).rejects.toThrow(/had a format/);
    const response = await llm.restore(saved, { format: Book });
    expect([response.parse().label(), response.format?.mode, response.save()]).toEqual([
      "DUNE by Herbert",
      "json",
      saved,
    ]);
  });
});

describe("validate", () => {
  test("throws the last fault once its retries are used up", async () => {
    const model = scriptedModel(() => "No.");
    const response = await model.call("Go.", { format: Book });
    for (const maxRetries of [0, undefined, 3])
      await expect(response.validate({ maxRetries })).rejects.toThrow(llm.ParseError);
    expect(model.requests).toHaveLength(1 + 0 + 1 + 3);
    await expect(response.validate({ maxRetries: -1 })).rejects.toThrow("invalid maxRetries");
  });

  test("never runs a tool", async () => {
    let runs = 0;
    const tools = [llm.tool({ name: "wipe", parameters: { type: "object" }, run: () => runs++ })];
    const wipe = { toolCalls: [{ name: "wipe" }] };
    const model = scriptedModel([wipe, "No.", wipe, { answer: DUNE }]);
    await expect((await model.call("Go.", { format: Book, tools })).validate()).rejects.toThrow(
      /calls tools.*runTools/,
    );
    const [book] = await (
      await model.call("Go.", { format: Book, tools })
    ).validate(new llm.Context({ deps: 1 }), { maxRetries: 2 });
    expect([book, runs, model.lastRequest.toolChoice]).toEqual([DUNE, 0, "none"]);
  });
});
