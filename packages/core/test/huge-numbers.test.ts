import { describe, expect, test } from "@jest/globals";
import { llm } from "toolscope";
import { scriptedModel } from "toolscope/testing";
import { MODELS, useVendors } from "../../../test/support/vendors";
import { calling, type Protocol, toWire, verbatim } from "../../../test/support/vendors/fragments";

const vendors = useVendors();
const ID = "7301948265510400123";
const SCHEMA = {
  type: "object",
  properties: {
    ids: { type: "array", items: { type: "number" } },
    size: { type: "number" },
    note: { type: "string" },
  },
} as const;

function spy() {
  const runs: unknown[] = [];
  return {
    runs,
    tools: [llm.tool({ name: "drop", parameters: SCHEMA, run: (args) => runs.push(args) })],
  };
}
async function run(args: string) {
  const { runs, tools } = spy();
  const response = await scriptedModel([{ toolCalls: [{ name: "drop", args }] }]).call("Go.", {
    tools,
  });
  return { runs, told: (await response.executeTools())[0]!.modelText };
}

test.each([
  ID,
  `-${ID}`,
  `${ID}.0`,
  "9007199254740992",
  "100000000000000000000",
  "7.301948265510400123e18",
  "9007199254740993E0",
])("%s is refused with its path, as it is, encoded twice or nested as text", async (literal) => {
  const json = `{"ids":[1,${literal}]}`;
  for (const args of [json, JSON.stringify(json), `{"ids":"[1,${literal}]"}`])
    expect(await run(args)).toEqual({
      runs: [],
      told: expect.stringMatching(/ids\[1\]: .*rounded.*as a string/),
    });
});

test.each([
  "9007199254740991",
  "-9007199254740991",
  "6.02e23",
  "2.6525285981219107e32",
  "1E+20",
  "0.0100e20",
  "0.12345678901234567890123",
])("%s passes, beside digits in a string and beside nested text", async (literal) => {
  const note = `\\" ${ID}`;
  const [size, rest] = [Number(literal), `"size":${literal},"note":${JSON.stringify(note)}`];
  for (const ids of [`[${literal}]`, `"[${literal}]"`])
    expect((await run(`{"ids":${ids},${rest}}`)).runs).toEqual([{ ids: [size], size, note }]);
});

describe.each(
  (Object.keys(MODELS) as Protocol[]).flatMap((protocol) =>
    (["call", "stream"] as const).map((way) => [protocol, way] as const),
  ),
)("on %s, by %s", (protocol, way) => {
  const model = new llm.Model(MODELS[protocol]);

  test("no tool gets a rounded number, and history has the one that was written", async () => {
    const { runs, tools } = spy();
    const calls = [ID, "1e999", "1e20"].map((literal, index): [string, string, string] => [
      `c${index}`,
      "drop",
      `{"size":${literal}}`,
    ]);
    vendors.script(calling(protocol, calls), { text: "Done." });
    const last = await (await model[way]("Go.", { tools })).runTools();
    expect(runs).toEqual([{ size: 1e20 }]);
    expect(vendors.last.results.join()).toMatch(/rounded.*too large/s);
    const restored = await llm.restore(last.save(), { tools });
    for (const next of Object.values(MODELS)) {
      await restored.resume("Again.", { model: next });
      expect(vendors.last.raw).toMatch(new RegExp(`size\\\\?":${ID}}`));
    }
  });

  test("nor does an answer that comes through the answer tool", async () => {
    vendors.script((exchange) =>
      calling(protocol, [["a", exchange.tools[0]!.name, `{"size":${ID}}`]])(exchange),
    );
    const response = await (
      await model[way]("Go.", { format: llm.format(SCHEMA, { mode: "tool" }) })
    ).runTools();
    expect(() => response.parse()).toThrow(/size: .*rounded/);
  });
});

test("Chat arguments that come as an object keep their digits", async () => {
  const tool_calls = [
    { id: "a", function: { name: "drop", arguments: verbatim(`{"size":${ID}}`) } },
  ];
  vendors.script(({ reply }) => reply.end(toWire({ choices: [{ message: { tool_calls } }] })));
  const { toolCalls } = await new llm.Model(MODELS.chat).call("Go.", { tools: spy().tools });
  expect(toolCalls).toMatchObject([{ args: `{"size":${ID}}` }]);
});

test("a bare number as an answer is refused too", async () => {
  const response = await scriptedModel([ID]).call("Go.", {
    format: llm.format({ type: "integer" }),
  });
  expect(() => response.parse()).toThrow("rounded");
});
