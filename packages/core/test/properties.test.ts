import { expect, test } from "@jest/globals";
import { Validator } from "@cfworker/json-schema";
import * as fc from "fast-check";
import { llm } from "toolscope";
import {
  completion,
  MODEL,
  says,
  useChatServer,
  wireCall,
} from "../../../test/support/chat-server";
import { execute } from "../../../test/support/tools";

const server = useChatServer();
const SETTINGS = { seed: 2027, numRuns: 200 };

/** A schema, a value that fits it, and that value as a model under strict mode would send it. */
interface Case {
  schema: any;
  value: unknown;
  strict: unknown;
}

const scalar = (schema: object, values: fc.Arbitrary<unknown>) =>
  values.map((value): Case => ({ schema, value, strict: value }));

function objectCase(fields: Record<string, [Case, "required" | "given" | "omitted"]>): Case {
  const pick = (read: (field: Case, presence: string) => unknown) =>
    Object.fromEntries(
      Object.entries(fields)
        .map(([key, field]) => [key, read(...field)])
        .filter(([, value]) => value !== undefined),
    );
  return {
    schema: {
      type: "object",
      properties: pick((field) => field.schema),
      required: Object.keys(pick((_field, presence) => presence === "required" || undefined)),
      additionalProperties: false,
    },
    value: pick((field, presence) => (presence === "omitted" ? undefined : field.value)),
    strict: pick((field, presence) => (presence === "omitted" ? null : field.strict)),
  };
}

const { object: objectCases } = fc.letrec<{
  any: Case;
  object: Case;
  fields: Parameters<typeof objectCase>[0];
}>((tie) => ({
  any: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(
      scalar({ type: "string" }, fc.string({ unit: "binary" })),
      scalar({ type: "integer", minimum: 0 }, fc.nat()),
      scalar({ type: "boolean" }, fc.boolean()),
      scalar({ enum: ["a", 1] }, fc.constantFrom("a", 1)),
    ),
    tie("object"),
    tie("any").map(({ schema, value, strict }) => ({
      schema: { type: "array", items: schema },
      value: [value],
      strict: [strict],
    })),
    // A union of objects, told apart by a tag or only by their keys.
    fc.tuple(tie("fields"), tie("fields"), fc.boolean()).map(([first, second, tagged]) => {
      const branch = (fields: typeof first, tag: string) =>
        objectCase({
          ...fields,
          [tagged ? "kind" : tag]: [
            { schema: { type: "string", const: tag }, value: tag, strict: tag },
            "required",
          ],
        });
      const chosen = branch(second, "two");
      return { ...chosen, schema: { anyOf: [branch(first, "one").schema, chosen.schema] } };
    }),
  ),
  fields: fc.dictionary(
    fc.constantFrom("a", "b", "a/b", "é ~", "toString"),
    fc.tuple(tie("any"), fc.constantFrom("required", "given", "omitted")),
    { maxKeys: 3 },
  ),
  object: tie("fields").map(objectCase),
}));

const echo = (parameters: any) =>
  llm.tool({ name: "echo", parameters, run: (args: unknown) => args });
const fits = (schema: object, value: unknown) =>
  new Validator(JSON.parse(JSON.stringify(schema)), "2020-12").validate(value).valid;

test("what a model sends under the strict schema reaches the tool as the value that was meant", async () => {
  await fc.assert(
    fc.property(objectCases, async ({ schema, value, strict }) => {
      server.script(completion({ tool_calls: [wireCall("echo", strict)] }));
      const response = await new llm.Model(MODEL).call("Go.", { tools: [echo(schema)] });
      const sent = server.last.tools[0].function;
      expect([sent.strict, fits(sent.parameters, strict)]).toEqual([true, true]);
      expect((await response.executeTools())[0]!.output).toEqual(value);
    }),
    SETTINGS,
  );
});

test("with one value replaced, a tool runs exactly on what its schema allows", async () => {
  await fc.assert(
    fc.property(
      objectCases,
      fc.nat(8),
      fc.jsonValue({ maxDepth: 1 }),
      async ({ schema, value }, position, replacement) => {
        let seen = 0;
        const text = JSON.stringify(value, (_key, each) =>
          seen++ === position ? replacement : each,
        );
        const output = await execute(echo(schema), "echo", text);
        const allowed = fits(schema, JSON.parse(text));
        expect(output.error === null ? fits(schema, output.result) : !allowed).toBe(true);
        expect(
          output.error === null || (output.error as llm.ToolArgumentsError).faults.length > 0,
        ).toBe(true);
      },
    ),
    { ...SETTINGS, numRuns: 1000 },
  );
});

test("any calls, however malformed, get one result each and leave a history that is accepted", async () => {
  const wireCalls = fc.array(
    fc.record(
      {
        id: fc.constantFrom("", "a", "b", null, 7),
        function: fc.record(
          {
            name: fc.oneof(fc.constant("echo"), fc.string()),
            arguments: fc.oneof(fc.string(), fc.json(), fc.jsonValue()),
          },
          { requiredKeys: [] },
        ),
      },
      { requiredKeys: [] },
    ),
    { minLength: 1 },
  );
  await fc.assert(
    fc.property(wireCalls, fc.string({ unit: "binary" }), async (tool_calls, prompt) => {
      server.script(completion({ tool_calls }), says("Done."));
      const first = await new llm.Model(MODEL).call(prompt, { tools: [echo({ type: "object" })] });
      await first.runTools();
      expect(server.results).toHaveLength(first.toolCalls.length);
      // Only a call whose id has come before can be a repeat.
      const ids = tool_calls.map(({ id }, position) => (id === "a" || id === "b" ? id : position));
      expect(first.toolCalls.length).toBeGreaterThanOrEqual(new Set(ids).size);
      expect(server.last.messages[0].content).toBe(prompt);
    }),
    SETTINGS,
  );
});
