import { expect, test } from "@jest/globals";
import { llm, tool } from "toolscope";
import { execute, faultsOf, toolNamed } from "../../../test/support/tools";

/** An address. @format email */
type Email = string;

/** Where it goes. */
interface Place {
  /** The town. @minLength 2 */
  town: string;
}

interface Search {
  /** From the property. */
  text: string;
  limit: number;
  place?: Place;
}

// prettier-ignore
class Placement { /** On the brace's line. */ @tool first() {}
  @tool
  /** After the decorator. */
  second() {}
  // Not JSDoc.
  @tool third() {} /** About the third, not the fourth. */
  @tool fourth() {}
}

class Documented {
  /**
   * Writes to ada@example.com or @ada, see {@link Place} and {@link Search the search}.
   *
   * A second paragraph:
   *   - indented
   * @param {string} to - Who gets it,
   *   on two lines.
   * @param [copies=1] How many. @integer @minimum 1
   * @maximum 9
   * @returns Not for the model.
   * @example send("a")
   */
  @tool send(
    to: Email,
    copies: number | null,
    cc: Email[],
    place: Place,
    /** Inline. @pattern 123 */ code: string,
  ) {}

  /**
   * @param options.limit The most. @maximum 50
   * @param options.place.town Overridden.
   */
  @tool named(options: Search) {}

  /**
   * @param options.limit By path.
   * @param place By name.
   */
  @tool spread({ text }: Search) {}

  /** @param scores Each is a percentage. @minimum 0 @maxItems 3 @uniqueItems */
  @tool list(scores: number[], /** @format date */ day: Date) {
    return day;
  }

  /** @param text Never loaded. @default require("./absent") */
  @tool inert(text: string) {}
}

const shown = (name: string) => toolNamed(new Documented(), name);

test("a comment counts before or after the decorator", () => {
  expect(new llm.Toolkit([new Placement()]).tools.map(({ description }) => description)).toEqual([
    "On the brace's line.",
    "After the decorator.",
    "third",
    "fourth",
  ]);
});

test("text, @param tags, constraint tags and the comments of types all show", () => {
  expect(shown("send").description).toBe(
    "Writes to ada@example.com or @ada, see Place and the search.\n\nA second paragraph:\n  - indented",
  );
  expect(shown("send").parameters.properties).toEqual({
    to: { type: "string", format: "email", description: "Who gets it,\non two lines." },
    copies: { type: ["integer", "null"], minimum: 1, maximum: 9, description: "How many." },
    cc: { type: "array", items: { type: "string", format: "email", description: "An address." } },
    place: {
      type: "object",
      description: "Where it goes.",
      properties: { town: { type: "string", description: "The town.", minLength: 2 } },
      required: ["town"],
      additionalProperties: false,
    },
    code: { type: "string", description: "Inline.", pattern: "123" },
  });
  expect(shown("inert").parameters.properties!.text).toMatchObject({ type: "string" });
});

test("@param reaches the fields of an object, named or destructured", () => {
  expect(shown("named").parameters.properties!.options).toMatchObject({
    properties: {
      text: { description: "From the property." },
      limit: { description: "The most.", maximum: 50 },
      place: { properties: { town: { description: "Overridden." } } },
    },
  });
  expect(shown("spread").parameters.properties).toMatchObject({
    limit: { description: "By path." },
    place: { description: "By name." },
  });
});

test("constraint tags are enforced, on a list's items where that is what they fit", async () => {
  const run = (args: object) => execute(new Documented(), "list", args);
  expect((await run({ scores: [1], day: "2027-01-02" })).output).toEqual(new Date("2027-01-02"));
  expect(
    faultsOf(await run({ scores: [-1, 2, 2, 3], day: "2027" }))!
      .map(({ path }) => path)
      .sort(),
  ).toEqual(["day", "scores", "scores[0]"]);
  expect(faultsOf(await run({ scores: [2, 2], day: "2027-01-02" }))).toMatchObject([
    { path: "scores[1]" },
  ]);
});

class Pasted {
  /**
   * """Search the library.
   *
   * Args:
   *     query (str): What to look for: a title,
   *         or an author.
   *     max_results: How many.
   *
   * Returns:
   *     The books.
   * """
   */
  @tool google(query: string, maxResults = 5) {}

  /**
   * Search the library.
   *
   * Parameters
   * ----------
   * query : str
   *     What to look for: a title,
   *     or an author.
   * max_results : int, optional
   *     How many.
   *
   * Returns
   * -------
   * list
   *     The books.
   */
  @tool numpy(query: string, maxResults = 5) {}

  /**
   * Search the library.
   *
   * :param str query: What to look for: a title,
   *     or an author.
   * :param max_results: How many.
   * :type max_results: int
   */
  @tool rest(query: string, maxResults = 5) {}

  /**
   * Search the library.
   *
   * @param query: What to look for: a title,
   *     or an author.
   * @type query: str
   * @param max_results: How many.
   * @return: The books.
   */
  @tool epydoc(query: string, maxResults = 5) {}

  /**
    Search the library.

    Args:
        query: What to look for: a title,
            or an author.
        max_results: How many.
   */
  @tool starless(query: string, maxResults = 5) {}
}

test.each([
  ["google", "\n\nReturns:\n    The books."],
  ["numpy", "\n\nReturns\n-------\nlist\n    The books."],
  ["rest", ""],
  ["epydoc", ""],
  ["starless", ""],
])("a Python docstring works: %s", (name, remainder) => {
  expect(toolNamed(new Pasted(), name)).toMatchObject({
    description: `Search the library.${remainder}`,
    parameters: {
      properties: {
        query: { description: "What to look for: a title,\nor an author." },
        maxResults: { description: "How many." },
      },
    },
  });
});

test("an alias keeps its constraints wherever it is used", () => {
  /** @minimum 1 */
  type Stars = number;
  type Wrap<Value> = { value: Value; count: number };
  interface Pair<Left, Right> {
    left: Left[];
    right: Right | null;
  }
  interface Rating {
    stars?: Stars;
  }
  class Ratings {
    @tool rate(
      a: Wrap<Stars>,
      b: Pair<number, Stars>,
      c: Rating["stars"],
      d: NonNullable<Stars>,
      e: Readonly<Stars[]>,
      f: Partial<Record<"x", Stars>>,
      g: [number, ...Stars[]],
      h?: Wrap<Stars[]>,
    ) {}
  }
  const [stars, plain] = [{ type: "number", minimum: 1 }, { type: "number" }];
  const { a, b, c, d, e, f, g, h }: any = toolNamed(new Ratings(), "rate").parameters.properties;
  expect([
    a.properties.value,
    b.properties.right.anyOf[0],
    c,
    d,
    e.items,
    f.properties.x,
    g.items,
    h.properties.value.items,
  ]).toEqual(Array(8).fill(stars));
  expect([a.properties.count, b.properties.left.items, g.prefixItems[0]]).toEqual([
    plain,
    plain,
    plain,
  ]);
});

test("an @ that starts no tag stays in the text", () => {
  class Installer {
    /**
     * Installs a package such as
     * @types/node, or `a @minimum b`.
     * ```
     * @sealed class A {}
     * ```
     * @remarks Never as root.
     * @param retries Tries. @min 1 @MAXIMUM 3
     */
    @tool install(retries: number) {}
  }
  expect(toolNamed(new Installer(), "install")).toMatchObject({
    description:
      "Installs a package such as\n@types/node, or `a @minimum b`.\n```\n@sealed class A {}\n```\n\nNever as root.",
    parameters: { properties: { retries: { description: "Tries.", minimum: 1, maximum: 3 } } },
  });
});
