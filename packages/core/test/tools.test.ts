import { describe, expect, jest, test } from "@jest/globals";
import { llm, tool } from "toolscope";
import { z } from "zod";
import { execute, faultsOf, toolCall, toolNamed } from "../../../test/support/tools";

class Library {
  #shelf = ["Dune", "Emma"];

  /** Searches for books. */
  @tool
  searchBooks(query: string, maxResults = 5) {
    return { query, maxResults };
  }

  /**
   * Creates an event.
   * @param title The event's name.
   * @param date - The day, as YYYY-MM-DD.
   * @param durationMinutes How long it lasts.
   * @param attendees Who is invited.
   */
  @tool()
  async createEvent(
    title: string,
    date: string,
    durationMinutes = 60,
    attendees: string[] | null = null,
  ) {
    return { title, date, durationMinutes, attendees };
  }

  @tool
  getCurrentTemperature(location: string, units: "fahrenheit" | "celsius") {
    return `${location} ${units}`;
  }

  /** Not this text. */
  @tool({ name: "list_shelf", description: "Lists the shelf.", strict: false })
  shelf() {
    return this.#shelf;
  }

  notATool() {}
}

const object = (properties: object, required: string[]) => ({
  type: "object",
  properties,
  required,
  additionalProperties: false,
});

describe("a decorated method", () => {
  const library = new Library();

  test("requires only the parameters with no default, and shows the default", () => {
    expect(toolNamed(library, "searchBooks")).toMatchObject({ description: "Searches for books." });
    expect(toolNamed(library, "searchBooks").parameters).toEqual(
      object({ query: { type: "string" }, maxResults: { type: "number", default: 5 } }, ["query"]),
    );
  });

  test("has each @param text on its property", () => {
    const { description, parameters } = toolNamed(library, "createEvent");
    expect(description).toBe("Creates an event.");
    expect(parameters).toEqual(
      object(
        {
          title: { type: "string", description: "The event's name." },
          date: { type: "string", description: "The day, as YYYY-MM-DD." },
          durationMinutes: { type: "number", description: "How long it lasts.", default: 60 },
          attendees: {
            anyOf: [{ type: "array", items: { type: "string" } }, { type: "null" }],
            description: "Who is invited.",
            default: null,
          },
        },
        ["title", "date"],
      ),
    );
  });

  test("keeps a union's order, and is described by its name when it has no JSDoc", () => {
    const { description, parameters } = toolNamed(library, "getCurrentTemperature");
    expect(description).toBe("getCurrentTemperature");
    expect(parameters.properties!.units).toEqual({
      type: "string",
      enum: ["fahrenheit", "celsius"],
    });
  });

  test("takes options, and runs on its instance with no parameters", async () => {
    expect(toolNamed(library, "list_shelf")).toMatchObject({
      description: "Lists the shelf.",
      strict: false,
      parameters: object({}, []),
    });
    expect((await execute(library, "list_shelf")).result).toEqual(["Dune", "Emma"]);
  });

  test("gets its arguments by name, and its own defaults", async () => {
    const output = await execute(library, "createEvent", { date: "2027-01-02", title: "Tea" });
    expect(output).toMatchObject({
      type: "tool_output",
      id: "id",
      name: "createEvent",
      error: null,
    });
    expect(output.value).toEqual({
      title: "Tea",
      date: "2027-01-02",
      durationMinutes: 60,
      attendees: null,
    });
  });

  test("stays an ordinary method, and a spy on it applies", async () => {
    expect(library.searchBooks("a")).toEqual({ query: "a", maxResults: 5 });
    const spied = new Library();
    jest.spyOn(spied, "shelf").mockReturnValue(["spy"]);
    expect((await execute(spied, "list_shelf")).result).toEqual(["spy"]);
  });

  test("may have parameters named like Object's members", async () => {
    class Odd {
      @tool echo(constructor?: string, toString = "none") {
        return [constructor, toString];
      }
    }
    expect((await execute(new Odd(), "echo")).result).toEqual([undefined, "none"]);
  });
});

describe("what tools can list", () => {
  const names = (tools: llm.Tools) => new llm.Toolkit(tools).tools.map(({ name }) => name);

  test("a service gives its tools, inherited ones first", () => {
    class Branch extends Library {
      @tool hours() {}
    }
    expect(names([new Branch()])).toEqual([
      "searchBooks",
      "createEvent",
      "getCurrentTemperature",
      "list_shelf",
      "hours",
    ]);
    expect(names([new Library()])).not.toContain("hours");
  });

  test("toolsOf picks methods, and toolkits nest", () => {
    const picked = llm.toolsOf(new Library(), "shelf", "searchBooks");
    expect(names([picked])).toEqual(["list_shelf", "searchBooks"]);
    expect(names([new llm.Toolkit(picked)])).toEqual(["list_shelf", "searchBooks"]);
  });

  test.each<[string, () => unknown, RegExp]>([
    [
      "a duplicate name",
      () => names([new Library(), new Library()]),
      /Two tools are named "searchBooks".*@tool\(\{ name \}\)/,
    ],
    ["an unbound method", () => names([new Library().shelf]), /llm\.toolsOf\(service, "shelf"\)/],
    ["a class", () => names([Library]), /new Library\(\)/],
    ["an object with no tools", () => names([new Date()]), /Date.*has no @tool methods/],
    ["an unassigned field", () => names([undefined as never]), /undefined.*assigned/],
    [
      "a plain method",
      () => llm.toolsOf(new Library(), "notATool"),
      /Library\.notATool is not a tool/,
    ],
    ["a bad name", () => llm.tool(() => 1, { name: "2fa" }), /"2fa" cannot be a tool's name/],
    [
      "an unknown option",
      () => llm.tool(() => 1, { timeout: 5 } as never),
      /no option "timeout".*timeoutMs/,
    ],
    [
      "a timeout that a timer cannot hold",
      () => llm.tool(() => 1, { timeoutMs: Infinity }),
      /invalid timeoutMs.*up to/,
    ],
  ])("%s is refused with a remedy", (_case, attempt, message) => {
    expect(attempt).toThrow(llm.UsageError);
    expect(attempt).toThrow(message);
  });

  test("@tool on a field is refused", () => {
    expect(() => {
      class Fields {
        @(tool as any) run = () => 1;
      }
      return Fields;
    }).toThrow(/@tool is on run, which is not a method/);
  });
});

describe("a free function", () => {
  /**
   * Takes a root.
   * @param n The number.
   */
  const sqrt = llm.tool(function sqrt(n: number) {
    return Math.sqrt(n);
  });

  /** Doubles. */
  const double = llm.tool(async (n: number) => n * 2);

  /** Negates. */
  function negate(flag: boolean) {
    return !flag;
  }

  test("is described by its own JSDoc and types, and stays callable", async () => {
    expect([sqrt.name, sqrt.description]).toEqual(["sqrt", "Takes a root."]);
    expect(sqrt.parameters).toEqual(
      object({ n: { type: "number", description: "The number." } }, ["n"]),
    );
    expect([sqrt(9), sqrt.fn(4)]).toEqual([3, 2]);
    expect((await sqrt.execute(toolCall("sqrt", { n: 16 }))).output).toBe(4);
    expect(toolNamed(sqrt, "sqrt")).toBe(sqrt);
  });

  test("may be an arrow, or declared apart", async () => {
    expect([double.name, double.description]).toEqual(["double", "Doubles."]);
    const not = llm.tool(negate, { name: "not" });
    expect(not.description).toBe("Negates.");
    expect((await execute(not, "not", { flag: true })).result).toBe(false);
  });

  test("never takes another function's schema", () => {
    const disguised = (llm as any)["to" + "ol"]((text: string) => text);
    expect(() => disguised.parameters).toThrow(llm.SchemaError);
  });
});

describe("an explicit schema", () => {
  test("JSON Schema is closed, left unchanged for its owner, and its defaults apply", async () => {
    const parameters = Object.freeze({
      type: "object",
      properties: { city: { type: "string" }, days: { type: "integer", default: 3 } },
      required: ["city"],
    } as const);
    const weather = llm.tool({ name: "weather", parameters, run: (args) => args });
    expect(weather.parameters).toEqual({ ...parameters, additionalProperties: false });
    expect((await execute(weather, "weather", { city: "Oslo", days: null })).result).toEqual({
      city: "Oslo",
      days: 3,
    });
    expect(faultsOf(await execute(weather, "weather", { city: "Oslo", admin: true }))).toEqual([
      { path: "admin", message: "is not declared; leave it out" },
    ]);
  });

  test("a composed object takes the keys of all its parts, and no others", async () => {
    const both = llm.tool({
      name: "both",
      parameters: {
        type: "object",
        allOf: [{ $ref: "#/$defs/a" }, { properties: { b: { type: "number" } } }],
        $defs: { a: { properties: { a: { type: "number" } } } },
      },
      run: (args) => args,
    });
    expect((await execute(both, "both", { a: 1, b: 2 })).error).toBeNull();
    expect(faultsOf(await execute(both, "both", { a: 1, c: 2 }))).toMatchObject([{ path: "c" }]);
  });

  test("a Standard Schema gives the JSON Schema, and its own rules and transforms apply", async () => {
    const book = llm.tool({
      name: "book",
      description: "Books a room.",
      parameters: z.object({
        guest: z.string().transform((name) => name.toUpperCase()),
        nights: z.number().default(1),
        rooms: z.array(z.number().refine(async (room) => room !== 13, "is unlucky")),
      }),
      run: (args) => args,
    });
    expect(book.parameters).toMatchObject({
      required: ["guest", "rooms"],
      additionalProperties: false,
    });
    expect((await execute(book, "book", { guest: "ada", nights: null, rooms: [] })).result).toEqual(
      { guest: "ADA", nights: 1, rooms: [] },
    );
    expect(faultsOf(await execute(book, "book", { guest: "a", rooms: [1, 13] }))).toEqual([
      { path: "rooms[1]", message: "is unlucky" },
    ]);
    expect(
      faultsOf(await execute(book, "book", { guest: "a", rooms: [], extra: 1 })),
    ).toMatchObject([{ path: "extra" }]);
  });

  test.each([
    [z.string().regex(/^[a-z]+$/i), "Oslo", "0slo"],
    [z.string().regex(new RegExp("^\\d\\-\\d$")), "1-2", "12"],
    [z.url(), "https://example.com/München?a[]=1", "no"],
    [z.string().trim().toUpperCase().length(3), " usd ", "us"],
  ])("a Standard Schema judges its own strings (%#)", async (text, good, bad) => {
    const take = llm.tool({ name: "take", parameters: z.object({ text }), run() {} });
    expect((await execute(take, "take", { text: good })).error).toBeNull();
    expect(faultsOf(await execute(take, "take", { text: bad }))).toMatchObject([{ path: "text" }]);
  });

  test.each<[unknown, RegExp]>([
    [{ type: "string" }, /must be an object schema/],
    [undefined, /must be an object schema/],
    [{ type: "object", properties: { a: { $ref: "#/$defs/b" } } }, /leads nowhere/],
    [{ type: "object", properties: { a: { type: "str" } } }, /"str" is not a JSON Schema type/],
    [
      { type: "object", properties: { a: { type: "string", required: true } } },
      /"required" must be a list/,
    ],
    [{ type: "object", properties: { a: { type: "string", pattern: "(" } } }, /regular expression/],
    [z.object({ at: z.date() }), /Date cannot be represented/],
    [{ "~standard": { vendor: "old", validate() {} } }, /old schema cannot give JSON Schema/],
  ])("unusable parameters are refused at once (%#)", (parameters, message) => {
    const define = () => llm.tool({ name: "broken", parameters: parameters as never, run() {} });
    expect(define).toThrow(llm.SchemaError);
    expect(define).toThrow(message);
  });
});
