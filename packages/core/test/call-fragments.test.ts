import { describe, expect, test } from "@jest/globals";
import { llm } from "toolscope";
import { frame, MODELS, useVendors } from "../../../test/support/vendors";

const vendors = useVendors();
const define = (name: string) =>
  llm.tool({ name, parameters: { type: "object", properties: {} }, run: () => "ok" });

describe("Chat Completions' streamed calls", () => {
  type Fragment = [
    index: number | undefined,
    id: string | undefined,
    name: string | undefined,
    args: string,
  ];
  const _ = undefined;
  const assemble = async (fragments: Fragment[], ...more: object[]) => {
    const deltas = fragments.map(([index, id, name, args]) => ({
      tool_calls: [{ index, id, function: { name, arguments: args } }],
    }));
    const events = [
      ...[...deltas, ...more].map((delta) => ({ choices: [{ delta }] })),
      { choices: [{ finish_reason: "stop" }] },
      { choices: [], usage: {} },
    ];
    vendors.script(
      ({ reply }) => reply.end(`: comment\n\n${events.map(frame).join("")}data: [DONE]\n\n`),
      { text: "Done." },
    );
    const stream = await new llm.Model(MODELS.chat).stream("Hi", {
      tools: [define("stock"), define("price")],
    });
    await stream.finish();
    return stream;
  };

  test.each<[string, Fragment[], string[]]>([
    [
      "no index",
      [
        [_, "a", "stock", '{"n":'],
        [_, _, _, "1}"],
        [_, "b", "stock", '{"n":2}'],
      ],
      ['stock{"n":1}', 'stock{"n":2}'],
    ],
    [
      "no index and no id",
      [
        [_, _, "stock", '{"n":1}'],
        [_, _, "price", "{}"],
      ],
      ['stock{"n":1}', "price{}"],
    ],
    [
      "index always 0",
      [
        [0, "a", "stock", '{"n":1}'],
        [0, "b", "price", "{}"],
      ],
      ['stock{"n":1}', "price{}"],
    ],
    [
      "a lone index 1",
      [
        [1, "a", "stock", "{"],
        [1, "", "", "}"],
      ],
      ["stock{}"],
    ],
    [
      "a repeated name",
      [
        [0, "a", "stock", '{"n":'],
        [0, "a", "stock", "{}}"],
      ],
      ['stock{"n":{}}'],
    ],
    [
      "a split name",
      [
        [0, "a", "sto", ""],
        [0, _, "ck", ""],
        [0, _, _, "{}"],
      ],
      ["stock{}"],
    ],
    [
      "no arguments",
      [
        [0, "a", "stock", ""],
        [1, "b", "price", ""],
      ],
      ["stock{}", "price{}"],
    ],
    [
      "one id for two",
      [
        [0, "c", "stock", "{}"],
        [1, "c", "stock", '{"n":2}'],
      ],
      ["stock{}", 'stock{"n":2}'],
    ],
    [
      "interleaving",
      [
        [0, "a", "stock", '{"n"'],
        [1, "b", "price", '{"n"'],
        [0, _, _, ":1}"],
        [1, _, _, ":2}"],
      ],
      ['stock{"n":1}', 'price{"n":2}'],
    ],
    [
      "an id that changes",
      [
        [0, "a", "stock", ""],
        [0, "b", _, '{"n":'],
        [0, "c", _, "1}"],
      ],
      ['stock{"n":1}'],
    ],
    [
      "a new id and the name on each",
      [
        [0, "a", "stock", '{"n":'],
        [0, "b", "stock", "1}"],
      ],
      ['stock{"n":1}'],
    ],
    [
      "an index that changes",
      [
        [0, "a", "stock", '{"n":'],
        [1, "a", _, "1}"],
      ],
      ['stock{"n":1}'],
    ],
    [
      "interleaving by id at one index",
      [
        [0, "a", "stock", '{"n"'],
        [0, "b", "price", '{"n"'],
        [0, "a", _, ":1}"],
        [0, "b", _, ":2}"],
      ],
      ['stock{"n":1}', 'price{"n":2}'],
    ],
    [
      "interleaving under one id",
      [
        [0, "c", "stock", ""],
        [1, "c", "stock", ""],
        [0, _, _, '{"n":1}'],
        [1, _, _, '{"n":2}'],
      ],
      ['stock{"n":1}', 'stock{"n":2}'],
    ],
    [
      "all the arguments so far in each",
      [
        [0, "a", "stock", '{"n'],
        [0, _, _, '{"n":"}'],
        [0, _, _, '{"n":"}{"}'],
      ],
      ['stock{"n":"}{"}'],
    ],
    [
      "nesting that looks like that",
      [
        [0, "a", "stock", '{"n":'],
        [0, _, _, '{"n":1}'],
        [0, _, _, "}"],
      ],
      ['stock{"n":{"n":1}}'],
    ],
    [
      "{} ahead of the arguments",
      [
        [0, "a", "stock", "{}"],
        [0, _, _, '{"n":'],
        [0, _, _, "1}"],
      ],
      ['stock{"n":1}'],
    ],
    [
      "the arguments again, spaced otherwise",
      [
        [0, "a", "stock", '{"n":1}'],
        [0, _, _, '{"n": '],
        [0, _, _, "1}"],
      ],
      ['stock{"n":1}'],
    ],
    [
      "the call again under its second id",
      [
        [0, "a", "stock", ""],
        [0, "b", _, '{"n":1}'],
        [0, "b", "stock", '{"n":1}'],
      ],
      ['stock{"n":1}'],
    ],
    [
      "the heading again",
      [
        [0, "a", "stock", '{"n":1}'],
        [0, "a", "stock", ""],
        [1, "a", "stock", ""],
      ],
      ['stock{"n":1}'],
    ],
    [
      "a heading ahead of the call",
      [
        [0, "a", "stock", ""],
        [1, "a", "stock", '{"n":1}'],
      ],
      ['stock{"n":1}'],
    ],
    [
      "equal calls with no ids",
      [
        [0, _, "stock", '{"n":1}'],
        [0, _, "stock", ""],
        [0, _, _, '{"n":1}'],
      ],
      ['stock{"n":1}', 'stock{"n":1}'],
    ],
    [
      "other arguments with no name",
      [
        [0, "a", "stock", '{"n":1}'],
        [0, _, _, '{"n":2}'],
      ],
      ['stock{"n":1}{"n":2}'],
    ],
    [
      "such nesting, and then a repeat",
      [
        [0, "a", "stock", '{"n":'],
        [0, _, _, '{"n":1}}'],
        [0, _, _, '{"n":{"n"'],
        [0, _, _, ":1}}"],
      ],
      ['stock{"n":{"n":1}}'],
    ],
  ])("come out right with %s", async (_case, fragments, expected) => {
    const stream = await assemble(fragments);
    expect(stream.toolCalls.map(({ name, args }) => name + args)).toEqual(expected);
    expect((await stream.runTools()).text()).toBe("Done.");
  });

  test.each<[string, Fragment[]]>([
    [
      "belong to no call",
      [
        [0, "a", "stock", ""],
        [1, _, _, '{"n":1}'],
      ],
    ],
    [
      "a call that was complete",
      [
        [0, "a", "stock", '{"n":1}'],
        [1, "b", "price", "{}"],
        [0, _, _, '{"n":2}'],
      ],
    ],
  ])("fail the reply where arguments come that %s", async (message, fragments) => {
    await expect(assemble(fragments)).rejects.toThrow(message);
  });

  test("keep a signature that comes in a delta of its own, and reasoning that comes in pieces", async () => {
    const extra_content = { google: { thought_signature: "S" } };
    const details = [{ text: "a", signature: null }, { text: "b" }, { signature: "T" }].map(
      (piece) => ({ reasoning_details: [{ type: "reasoning.text", index: 0, ...piece }] }),
    );
    await (
      await assemble([[0, "a", "stock", "{}"]], { tool_calls: [{ extra_content }] }, ...details)
    ).runTools();
    expect(vendors.last.body.messages[1]).toMatchObject({
      tool_calls: [{ extra_content }],
      reasoning_details: [{ text: "ab", signature: "T" }],
    });
  });
});
