import { describe, expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { llm } from "toolscope";
import { MODELS, useVendors } from "../../../test/support/vendors";
import {
  calling,
  ENDINGS,
  eventsToWire,
  type Fragment,
  fragmentsOf,
  type Protocol,
  sending,
  toWire,
} from "../../../test/support/vendors/fragments";

const vendors = useVendors();
const PROTOCOLS = Object.keys(MODELS) as Protocol[];
const WAYS = PROTOCOLS.flatMap((protocol) =>
  (["call", "stream"] as const).map((way) => [protocol, way] as const),
);

/** Runs a whole loop, whose second request the server checks. Gives each run as `name{arguments}`. */
async function loop(protocol: Protocol, way: "call" | "stream", step: (exchange: any) => void) {
  const runs: string[] = [];
  const tools = ["pay", "purge"].map((name) =>
    llm.tool({
      name,
      parameters: { type: "object", additionalProperties: true },
      run: (args) => runs.push(name + JSON.stringify(args)),
    }),
  );
  vendors.script(step, { text: "Done." });
  const outcome = await new llm.Model(MODELS[protocol])
    [way]("Go.", { tools })
    .then(async (first) => (await first.runTools()).text())
    .catch((error: Error) => error.name);
  return { runs, outcome };
}
const replying =
  (...events: object[]) =>
  ({ body, url, reply }: any) =>
    void reply.end(
      body.stream || url.includes("alt=sse") ? eventsToWire(events) : toWire(events[0]),
    );

describe.each(WAYS)("on %s, by %s", (protocol, way) => {
  test("blank arguments are {} only if the reply ended normally", async () => {
    const calls = (ending?: string) =>
      calling(
        protocol,
        [
          ["a", "purge", ""],
          ["b", "pay", '{"n":1}'],
          ["c", "pay", '{"n":2}'],
        ],
        ending,
      );
    expect((await loop(protocol, way, calls())).runs).toEqual([
      "purge{}",
      'pay{"n":1}',
      'pay{"n":2}',
    ]);
    expect((await loop(protocol, way, calls(ENDINGS[protocol].limit))).runs).toEqual([
      'pay{"n":1}',
    ]);
    expect(vendors.last.results[0]).toContain("cut off");
  });

  test.each(["network_error", "abort", "insufficient_system_resource"])(
    "the ending %s is an error, and nothing runs",
    async (ending) => {
      expect(
        await loop(protocol, way, calling(protocol, [["a", "pay", '{"n":1}']], ending)),
      ).toEqual({
        runs: [],
        outcome: "ServerError",
      });
    },
  );

  test("a repeated call is one, and separate calls stay apart, in history too", async () => {
    const step = calling(protocol, [
      ["a", "pay", '{"n":1,"to":"x"}'],
      ["a", "pay", '{ "to": "x", "n": 1 }'],
      ["b", "pay", '{"n":1,"to":"x"}'],
      ["a", "pay", '{"n":2}'],
      ["a", "purge", '{"n":2}'],
    ]);
    expect(await loop(protocol, way, step)).toEqual({
      runs: ['pay{"n":1,"to":"x"}', 'pay{"n":1,"to":"x"}', 'pay{"n":2}', 'purge{"n":2}'],
      outcome: "Done.",
    });
    expect(vendors.last.results).toEqual(["1", "2", "3", "4"]);
  });
});

test.each(["eos", "eos_token", "end_turn", "stop_sequence", "function_call", "STOP", "TOOL_CALLS"])(
  "%s is a normal end",
  async (ending) => {
    for (const [protocol, way] of WAYS.filter(([each]) => each !== "responses"))
      expect(
        (await loop(protocol, way, calling(protocol, [["a", "pay", ""]], ending))).runs,
      ).toEqual(["pay{}"]);
  },
);

describe("several choices", () => {
  const call = (id: string, args: string) => ({
    index: 0,
    id,
    function: { name: "pay", arguments: args },
  });
  const part = (n: number) => ({
    functionCall: { name: "pay", args: { n } },
    thoughtSignature: "skip_thought_signature_validator",
  });

  test.each(["call", "stream"] as const)("give all their calls, by %s", async (way) => {
    const messages = [
      { content: "I will pay." },
      { tool_calls: [call("a", '{"n":1}')] },
      { tool_calls: [call("b", '{"n":2}')] },
    ];
    const choices = messages.map((message, index) => ({
      index,
      message,
      delta: message,
      finish_reason: "stop",
    }));
    const candidates = [{ text: "I will pay." }, part(1), part(2)].map((each, index) => ({
      index,
      content: { parts: [each] },
      finishReason: "STOP",
    }));
    const expected = { runs: ['pay{"n":1}', 'pay{"n":2}'], outcome: "Done." };
    expect(await loop("chat", way, replying({ choices }))).toEqual(expected);
    expect(await loop("google", way, replying({ candidates }))).toEqual(expected);
  });

  test("are not over when only one of them is", async () => {
    const step = replying(
      { choices: [{ index: 1, delta: { tool_calls: [call("a", "")] } }] },
      { choices: [{ index: 0, delta: { content: "I will pay." }, finish_reason: "stop" }] },
    );
    expect(await loop("chat", "stream", step)).toEqual({ runs: [], outcome: "ConnectionError" });
  });

  test("that were asked for do not mix their text, and are refused beside tools", async () => {
    const says = (index: number, content: string, finish_reason?: string) => ({
      choices: [{ index, delta: { content }, finish_reason }],
    });
    vendors.script(replying(says(0, "Ye"), says(1, "No", "length"), says(0, "s", "stop")));
    const stream = await new llm.Model(MODELS.chat, { extraBody: { n: 2 } }).stream("Go.");
    await stream.finish();
    expect([stream.text(), stream.finishReason]).toEqual(["Yes", null]);
    vendors.register({ extraBody: { n: 2 } });
    expect((await loop("chat", "call", replying())).outcome).toBe("FeatureNotSupportedError");
    vendors.register({ extraBody: { generationConfig: { candidateCount: 2 } } });
    expect((await loop("google", "call", replying())).outcome).toBe("FeatureNotSupportedError");
  });
});

describe("a Responses stream", () => {
  const call = { index: 0, id: "a", name: "pay", args: '{"n":12}' };
  const item = { type: "function_call", call_id: "a", name: "pay", arguments: call.args };

  test.each([['{"n":1'], ['{"n":2}'], ["12}"]])(
    "takes the finished item over the delta %s",
    async (piece) => {
      const { runs } = await loop(
        "responses",
        "stream",
        sending("responses", fragmentsOf(call, [piece])),
      );
      expect(runs).toEqual(['pay{"n":12}']);
    },
  );

  test("loses and doubles no call where the closing list has other positions", async () => {
    const output = [{ ...item, call_id: "b", arguments: '{"n":3}' }, item];
    const step = replying(
      { type: "response.output_item.done", output_index: 0, item },
      { type: "response.completed", response: { output } },
    );
    expect(await loop("responses", "stream", step)).toEqual({
      runs: ['pay{"n":12}', 'pay{"n":3}'],
      outcome: "Done.",
    });
  });

  test.each([
    ["response.incomplete", item],
    ["response.failed", item],
    ["response.completed", { ...item, status: "incomplete" }],
  ])("with no status runs nothing after %s of an unfinished call", async (type, last) => {
    const { runs } = await loop(
      "responses",
      "stream",
      replying({ type, response: { output: [last] } }),
    );
    expect(runs).toEqual([]);
  });
});

test("Anthropic's deltas reach their block after it was stopped, and between those of text", async () => {
  const delta = (index: number, fields: object) => ({
    type: "content_block_delta",
    index,
    delta: fields,
  });
  const step = replying(
    {
      type: "content_block_start",
      index: 0,
      content_block: { type: "tool_use", id: "a", name: "pay", input: {} },
    },
    { type: "content_block_stop", index: 0 },
    { type: "content_block_start", index: 1, content_block: { type: "text", text: "Pay" } },
    delta(0, { type: "input_json_delta", partial_json: '{"n":1}' }),
    delta(1, { type: "text_delta", text: "ing." }),
    { type: "message_delta", delta: { stop_reason: "tool_use" } },
    { type: "message_stop" },
  );
  expect((await loop("anthropic", "stream", step)).runs).toEqual(['pay{"n":1}']);
  expect(vendors.last.body.messages[1].content).toMatchObject([
    { input: { n: 1 } },
    { text: "Paying." },
  ]);
});

describe.each(PROTOCOLS)("however %s orders, repeats and cuts its fragments", (protocol) => {
  // Few keys and much nesting, so that one fragment often looks like the start of its own call.
  const { object } = fc.letrec<{ object: object; value: unknown }>((tie) => ({
    object: fc.dictionary(fc.constantFrom("a", "b"), tie("value"), { maxKeys: 2 }),
    value: fc.oneof({ maxDepth: 3 }, fc.constantFrom(1, 23, "}", '{"a":', "\\"), tie("object")),
  }));
  const sizes = fc.array(fc.constantFrom(1, 2, 5, 7, 99), { minLength: 1, maxLength: 4 });
  const plans = fc.record({
    name: fc.constantFrom("pay", "purge"),
    args: fc.oneof(
      { weight: 4, arbitrary: object.map((each) => JSON.stringify(each)) },
      fc.constant(""),
    ),
    sizes,
    repeat: fc.option(fc.record({ atNewIndex: fc.boolean(), sizes }), { freq: 2 }),
  });
  const split = (text: string, lengths: number[]) => {
    const pieces: string[] = [];
    for (let at = 0; at < text.length;)
      pieces.push(text.slice(at, (at += lengths[pieces.length % lengths.length]!)));
    return pieces;
  };

  test("each call runs once on its own arguments, or in a cut reply not at all", async () => {
    await fc.assert(
      fc.property(
        fc.array(plans, { minLength: 1, maxLength: 4 }),
        fc.array(fc.nat(3), { minLength: 1, maxLength: 30 }),
        fc.option(
          fc.tuple(fc.nat(), fc.constantFrom(ENDINGS[protocol].limit, "network_error", null)),
          { freq: 2 },
        ),
        async (calls, order, cut) => {
          const lanes = calls.map(({ name, args, sizes: lengths, repeat }, index) => {
            const call = { index, id: `c${index}`, name, args };
            const again = repeat?.atNewIndex ? { ...call, index: index + calls.length } : call;
            return [
              ...fragmentsOf(call, split(args, lengths)),
              ...(repeat ? fragmentsOf(again, split(args, repeat.sizes)) : []),
            ];
          });
          const fragments: Fragment[] = [];
          for (let open; (open = lanes.filter(({ length }) => length > 0)).length > 0;)
            fragments.push(open[order[fragments.length % order.length]! % open.length]!.shift()!);
          const step = cut
            ? sending(protocol, fragments.slice(0, cut[0] % (fragments.length + 1)), cut[1])
            : sending(protocol, fragments);

          for (const way of cut ? (["stream"] as const) : (["stream", "call"] as const)) {
            const { runs, outcome } = await loop(protocol, way, step);
            const left = calls.map(({ name, args }) => name + (args || "{}"));
            for (const run of runs) {
              expect(left).toContain(run);
              left.splice(left.indexOf(run), 1);
            }
            expect(outcome).toMatch(cut ? /^(Done\.|ServerError|ConnectionError|)$/ : /^Done\.$/);
            expect(cut ? [] : left).toEqual([]);
            expect(cut ? calls : vendors.last.results).toHaveLength(calls.length);
          }
        },
      ),
      { seed: 12, numRuns: 200 },
    );
  });
});

describe("an odd stream never runs a tool on {}", () => {
  const chat = (...fragments: [id: string, args: string][]) => [
    ...fragments.map(([id, args]) => ({
      choices: [
        { delta: { tool_calls: [{ index: 0, id, function: { name: "pay", arguments: args } }] } },
      ],
    })),
    { choices: [{ finish_reason: "tool_calls" }] },
  ];
  const begin = { type: "message_start", message: { content: [] } };
  const block = {
    type: "content_block_start",
    index: 0,
    content_block: { type: "tool_use", id: "a", name: "pay", input: {} },
  };
  const end = [
    { type: "message_delta", delta: { stop_reason: "tool_use" } },
    { type: "message_stop" },
  ];
  const item = (args: string, status = "completed") => ({
    type: "function_call",
    call_id: "a",
    name: "pay",
    arguments: args,
    status,
  });
  const completed = (...output: object[]) => ({ type: "response.completed", response: { output } });
  const oldCall = { function_call: { name: "pay", arguments: "{}" } };
  const piece = { functionCall: { name: "pay", willContinue: true } };
  const PAID = { runs: ['pay{"n":1}'], outcome: "Done." };
  const RETRIED = { runs: [], outcome: expect.stringMatching(/^(Done\.|ServerError)$/) };
  const REFUSED = { runs: [], outcome: "BadRequestError" };

  test.each<[string, Protocol, object[], object]>([
    ["{} after the arguments", "chat", chat(["a", '{"n":1}'], ["a", "{}"]), PAID],
    ["a new id on each fragment", "chat", chat(["a", ""], ["b", '{"n"'], ["c", ":1}"]), PAID],
    ["function_call", "chat", [{ choices: [{ delta: oldCall, finish_reason: "stop" }] }], REFUSED],
    ["no stop reason", "anthropic", [begin, block, end[1]!], RETRIED],
    ["a second start", "anthropic", [begin, block, begin, ...end], RETRIED],
    [
      "arguments only in the last list",
      "responses",
      [
        { type: "response.output_item.done", output_index: 0, item: item("") },
        completed(item('{"n":1}')),
      ],
      PAID,
    ],
    [
      "an item that is still in progress",
      "responses",
      [completed(item("", "in_progress"))],
      RETRIED,
    ],
    [
      "a call in pieces",
      "google",
      [{ candidates: [{ content: { parts: [piece] }, finishReason: "STOP" }] }],
      REFUSED,
    ],
  ])("%s, on %s", async (_what, protocol, events, expected) => {
    expect(await loop(protocol, "stream", replying(...events))).toEqual(expected);
  });
});
