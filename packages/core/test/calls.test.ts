import { describe, expect, test } from "@jest/globals";
import { call, llm, prompt, tool } from "toolscope";
import { calls, MODEL, says, useChatServer } from "../../../test/support/chat-server";
import { sleep } from "../../../test/support/tools";

const server = useChatServer();
const offered = () => server.last.tools.map((each: any) => each.function.name);

class Weather {
  /**
   * Get weather for a city
   * @param city City name
   */
  @tool
  get_weather(city: string) {
    return `Sunny in ${city}`;
  }

  @call(MODEL, { tools: (self) => [self] })
  viaCall(question: string) {
    return llm.ask(question);
  }

  @prompt({ tools: (self) => [self.get_weather] })
  viaPrompt(_model: llm.ModelLike, question: string) {
    return llm.ask(question);
  }

  @call(MODEL)
  viaAsk(question: string) {
    return llm.ask(question, { tools: [this.get_weather] });
  }

  @call(MODEL, { tools: (self) => [self] })
  async viaAsyncBody(question: string) {
    await sleep(1);
    return llm.ask(question);
  }

  @call(MODEL, { tools: (self) => [self] })
  viaLazyContent(question: string) {
    return llm.ask(async () => question);
  }
}

const weather = new Weather();
const explicit = llm.tool({
  name: "get_weather",
  description: "Get weather for a city",
  parameters: {
    type: "object",
    properties: { city: { type: "string", description: "City name" } },
    required: ["city"],
  },
  run: ({ city }) => `Sunny in ${city}`,
});
/**
 * Get weather for a city
 * @param city City name
 */
const free = llm.tool(function get_weather(city: string) {
  return `Sunny in ${city}`;
});

test.each<[string, (question: string) => Promise<llm.Response>]>([
  ["@call", (question) => weather.viaCall(question)],
  ["@prompt with an id", (question) => weather.viaPrompt(MODEL, question)],
  ["@prompt with a Model", (question) => weather.viaPrompt(new llm.Model(MODEL), question)],
  ["Model.call", (question) => new llm.Model(MODEL).call(question, { tools: [weather] })],
  ["tools in llm.ask", (question) => weather.viaAsk(question)],
  ["an async body", (question) => weather.viaAsyncBody(question)],
  ["lazy content", (question) => weather.viaLazyContent(question)],
  ["llm.call", llm.call(MODEL, { tools: [free] }, (question: string) => question)],
  [
    "llm.prompt",
    (question) => llm.prompt({ tools: [explicit] }, async (text: string) => text)(MODEL, question),
  ],
])("%s sends the same requests as every other way", async (_way, start) => {
  server.script(calls(["get_weather", { city: "Oslo" }]), says("It is sunny."));
  const response = await (await start("Weather in Oslo?")).runTools();
  expect(response.text()).toBe("It is sunny.");
  expect(server.last).toEqual({
    model: "model",
    messages: [
      { role: "user", content: "Weather in Oslo?" },
      {
        role: "assistant",
        content: null,
        tool_calls: [
          {
            id: "call_0",
            type: "function",
            function: { name: "get_weather", arguments: '{"city":"Oslo"}' },
          },
        ],
      },
      { role: "tool", tool_call_id: "call_0", content: "Sunny in Oslo" },
    ],
    tools: [expect.anything()],
  });
  expect(JSON.stringify(server.last.tools[0])).toMatch(
    /^\{"type":"function","function":\{"name":"get_weather"/,
  );
  expect(server.last.tools[0]).toEqual({
    type: "function",
    function: {
      name: "get_weather",
      description: "Get weather for a city",
      parameters: {
        type: "object",
        properties: { city: { type: "string", description: "City name" } },
        required: ["city"],
        additionalProperties: false,
      },
      strict: true,
    },
  });
});

describe("a call", () => {
  test("is the same function on llm", () => {
    expect([llm.tool, llm.call, llm.prompt]).toEqual([tool, call, prompt]);
  });

  test("sends when first awaited, and once", async () => {
    const pending = weather.viaCall("Hi");
    await sleep(20);
    expect(server.requests).toHaveLength(0);
    expect(await pending).toBe(await pending.finally(() => {}));
    expect(server.requests).toHaveLength(1);
  });

  test("offers nothing that is not listed, and sends params and messages", async () => {
    class Quiet extends Weather {
      @call(new llm.Model(MODEL, { seed: 1 }), { temperature: 0 })
      chat() {
        return llm.ask([
          llm.messages.system("Be brief."),
          llm.messages.user(["a", "b"]),
          llm.messages.assistant("c"),
          llm.messages.user("d"),
        ]);
      }
      @prompt
      bare(_model: llm.ModelLike) {
        return llm.ask("Hi");
      }
    }
    await new Quiet().chat();
    expect(server.last).toEqual({
      model: "model",
      seed: 1,
      temperature: 0,
      messages: [
        { role: "system", content: "Be brief." },
        {
          role: "user",
          content: [
            { type: "text", text: "a" },
            { type: "text", text: "b" },
          ],
        },
        { role: "assistant", content: "c" },
        { role: "user", content: "d" },
      ],
    });
    await new Quiet().bare("mock/other");
    expect(server.last).toEqual({ model: "other", messages: [{ role: "user", content: "Hi" }] });
  });

  test("adds the body's tools to the decorator's", async () => {
    const extra = llm.tool({ name: "extra", parameters: { type: "object" }, run() {} });
    await llm.call(MODEL, { tools: [weather] }, () => llm.ask("Hi", { tools: [extra] }))();
    expect(offered()).toEqual(["get_weather", "extra"]);
  });

  test("gives a leading context to its tools, and not to the model", async () => {
    class Account {
      @tool whoAmI(ctx: llm.Context<{ user: string }>) {
        return ctx.deps.user.length;
      }
      @call(MODEL, { tools: (self) => [self] })
      ask(_ctx?: llm.Context<{ user: string }>) {
        return llm.ask("Who am I?");
      }
    }
    server.script(calls(["whoAmI"]), says("Done."), calls(["whoAmI"]));
    await (await new Account().ask(new llm.Context({ deps: { user: "SECRET" } }))).runTools();
    expect(server.results).toEqual(["6"]);
    expect(JSON.stringify(server.requests)).not.toContain("SECRET");
    const [output] = await (await new Account().ask()).executeTools();
    expect(output!.error!.message).toMatch(/given no context/);
  });

  test("keeps the metadata that other decorators put on the method", () => {
    const route = (_target: object, _key: string, { value }: PropertyDescriptor) =>
      Reflect.defineMetadata("path", "/ask", value);
    class Controller {
      @call(MODEL) @route ask() {
        return llm.ask("Hi");
      }
    }
    expect(Reflect.getMetadata("path", Controller.prototype.ask)).toBe("/ask");
    expect(Controller.prototype.ask.name).toBe("ask");
  });

  test("rejects with what its body threw, however late it is awaited", async () => {
    const raise = () => {
      throw new RangeError("bad genre");
    };
    const pending = [llm.call(MODEL, raise)(), llm.call(MODEL, async () => raise())()];
    await sleep(10);
    for (const each of pending) await expect(each).rejects.toThrow(RangeError);
  });

  test.each<[() => unknown, RegExp]>([
    [() => new llm.Model("gpt-5"), /"gpt-5" is not a model id/],
    [() => weather.viaPrompt("Weather in Oslo?", ""), /is not a model id/],
    [() => new llm.Model(MODEL, { max_tokens: 5 } as never), /no option "max_tokens".*maxTokens/],
    [() => llm.call(MODEL, { tool: [] } as never), /no option "tool"/],
    [() => new llm.Context({ dep: 1 } as never), /no option "dep"/],
    [() => (llm.call(MODEL, {}) as any)(() => "a"), /pass it in the same call/],
    [() => new llm.Model(MODEL).call([]), /empty list/],
    [() => new llm.Model(MODEL).call(undefined as never), /content of undefined/],
    [
      () => new llm.Model(MODEL).call(["a", llm.messages.user("b")] as never),
      /llm\.messages\.system/,
    ],
    [() => new llm.Model(MODEL).call("a", { tools: weather as never }), /tools: \[service\]/],
  ])("misuse is refused before any request (%#)", async (attempt, message) => {
    await expect((async () => attempt())()).rejects.toThrow(message);
    expect(server.requests).toEqual([]);
  });
});

describe("an llm.ask that no decorator returned", () => {
  const message = /no @call or @prompt method returned it/;

  class Forgetful {
    undecorated() {
      return llm.ask("inner");
    }
    @call(MODEL) async awaitsIt() {
      return llm.ask((await this.undecorated()).text());
    }
    @call(MODEL) async returnsAnotherResponse() {
      return new llm.Model(MODEL).call("inner");
    }
    @tool inTool() {
      return this.undecorated();
    }
    @call(MODEL, { tools: (self) => [self] }) withTool() {
      return llm.ask("outer");
    }
  }

  test("fails and says so", async () => {
    const token = await new Forgetful().undecorated();
    expect(() => token.text()).toThrow(message);
    expect(() => JSON.stringify(token)).toThrow(message);
    await expect(new Forgetful().undecorated().stream()).rejects.toThrow(message);
  });

  test("does not borrow the model of the body that awaits it", async () => {
    await expect(new Forgetful().awaitsIt()).rejects.toThrow(message);
    expect(server.requests).toEqual([]);
  });

  test("does not borrow it inside a tool", async () => {
    server.script(calls(["inTool"]));
    const [output] = await (await new Forgetful().withTool()).executeTools();
    expect(output!.error!.message).toMatch(message);
    expect(server.requests).toHaveLength(1);
  });

  test("and a finished response is not taken for a prompt", async () => {
    await expect(new Forgetful().returnsAnotherResponse()).rejects.toThrow(
      /another call's response/,
    );
  });
});
