import { describe, expect, test } from "@jest/globals";
import { llm } from "toolscope";
import { scriptedModel } from "toolscope/testing";
import { MODELS, useVendors } from "../../../test/support/vendors";
import { eventsToWire } from "../../../test/support/vendors/fragments";

const vendors = useVendors();
const format = llm.format(
  {
    type: "object",
    properties: { ok: { type: "boolean" }, note: { type: "string" } },
    required: ["ok"],
  },
  { mode: "json" },
);
const parser = llm.outputParser({ formattingInstructions: "Answer." }, (response) =>
  response.text(),
);
const [DRAFT, FINAL] = ['{"ok": true}', '{"ok": false}'];

async function partialsOf(stream: llm.StreamResponse<any>) {
  const partials: any[] = [];
  for await (const partial of stream.structuredStream()) partials.push(partial);
  return partials;
}
const streamOf = (text: string) =>
  scriptedModel([{ text: text.split("") }]).stream("Go.", { format });

describe.each([
  ["both tags", `<think>\nMaybe ${DRAFT}.\n</think>\n\n${FINAL}`],
  ["only the closing tag", `Maybe ${DRAFT}, but no.\n</think>\n${FINAL}`],
  ["a fenced draft", `<thinking>\n\`\`\`json\n${DRAFT}\n\`\`\`\n</thinking>${FINAL}`],
  ["a broken draft", `Maybe ${DRAFT} or {"note": "x</think>${FINAL}`],
  ["a tag in the draft's string", `<think>{"note":"</think>"} or ${DRAFT}</think>${FINAL}`],
  ["Mistral's tags", `[THINK]${DRAFT}[/THINK]${FINAL}`],
  ["tags in capitals", `<THINK>${DRAFT}</THINK>${FINAL}`],
  ["thinking after the answer", `${FINAL}<think>or ${DRAFT}</think>`],
])("with %s", (_case, text) => {
  test("the answer is the final one on every protocol, and after a restore", async () => {
    vendors.script({ text });
    for (const id of Object.values(MODELS)) {
      const response = await new llm.Model(id).call("Go.", { format });
      const restored = await llm.restore(response.save(), { format });
      expect([response.parse(), response.parse({ partial: true }), restored.parse()]).toEqual(
        Array(3).fill({ ok: false }),
      );
    }
  });

  test("no partial is the draft", async () => {
    const partials = await partialsOf(await streamOf(text));
    expect(partials.filter(({ ok }) => ok)).toEqual([]);
    expect(partials.at(-1)).toEqual({ ok: false });
  });

  test("an output parser reads only the answer, and the reply keeps its text", async () => {
    const response = await scriptedModel([text]).call("Go.", { format: parser });
    expect([response.parse(), response.text()]).toEqual([FINAL, text]);
  });
});

test("thinking that never closes has no answer", async () => {
  const text = `<think>Maybe ${DRAFT}`;
  const stream = await streamOf(text);
  expect([await partialsOf(stream), stream.parse({ partial: true })]).toEqual([[], null]);
  expect(() => stream.parse()).toThrow("only thinking");
  const parsed = await scriptedModel([text]).call("Go.", { format: parser });
  expect(() => parsed.parse()).toThrow(llm.ParseError);
});

test.each(["", "Here: ", "<think>Hmm.</think>", '{"ok": tr</think>'])(
  "after %j, a tag in the answer's string is text",
  async (before) => {
    const answer = { note: "a </think> b <think> c", ok: false };
    const stream = await streamOf(before + JSON.stringify(answer));
    expect([(await partialsOf(stream)).at(-1), stream.parse()]).toEqual([answer, answer]);
  },
);

test("JSON after prose gives one partial, at the end, and none if the reply is cut", async () => {
  expect(await partialsOf(await streamOf(`Given {} it is ${FINAL}`))).toEqual([{ ok: false }]);
  const cut = scriptedModel([{ text: `Maybe ${DRAFT}`, finishReason: "max_tokens" }]);
  expect(await partialsOf(await cut.stream("Go.", { format }))).toEqual([]);
});

test.each([
  `${DRAFT} No, wait: ${FINAL}`,
  `${DRAFT}\n\`\`\`json\n${FINAL}\n\`\`\``,
  `${DRAFT} No, wait: {"ok": False}`,
  `${DRAFT} No, wait: {"ok": "no"}`,
])("the answers in %j disagree, and the model is asked again", async (text) => {
  const response = await scriptedModel([text, FINAL]).call("Go.", { format });
  expect(() => response.parse()).toThrow("answers that disagree");
  expect((await response.validate())[0]).toEqual({ ok: false });
});

test("one answer given twice is the answer, and two calls of the answer tool have to agree", async () => {
  const twice = await scriptedModel([`${FINAL} That is, {"ok":false}.`]).call("Go.", { format });
  expect(twice.parse()).toEqual({ ok: false });
  vendors.script(({ tools: [tool] }) => ({
    calls: [DRAFT, FINAL].map((args) => [tool!.name, args]),
  }));
  const response = await new llm.Model(MODELS.chat).call("Go.", {
    format: llm.format(format, { mode: "tool" }),
  });
  expect(() => response.parse()).toThrow("disagree");
});

describe("OpenAI's commentary", () => {
  function script(...messages: [phase: string, text: string][]) {
    const output = messages.map(([phase, text]) => ({
      type: "message",
      role: "assistant",
      phase,
      content: [{ type: "output_text", text }],
    }));
    const events = output.flatMap((item, output_index) => [
      { type: "response.output_item.added", output_index, item: { ...item, content: [] } },
      { type: "response.output_text.delta", output_index, delta: item.content[0]!.text },
      { type: "response.output_item.done", output_index, item },
    ]);
    const completed = { type: "response.completed", response: { output } };
    vendors.script(
      ({ body, reply }) =>
        reply.end(body.stream ? eventsToWire([...events, completed]) : JSON.stringify({ output })),
      { text: FINAL },
    );
    return new llm.Model(MODELS.responses);
  }
  const both = () => script(["commentary", DRAFT], ["final_answer", FINAL]);

  test("is never the answer, nor a partial, nor a parser's text", async () => {
    const stream = await both().stream("Go.", { format });
    expect([...(await partialsOf(stream)), stream.parse()]).toEqual([{ ok: false }, { ok: false }]);
    expect((await both().call("Go.", { format: parser })).parse()).toBe(FINAL);
    const alone = await script(["commentary", DRAFT]).call("Go.", { format });
    expect(() => alone.parse()).toThrow("only thinking or commentary");
  });

  test("stays marked through a restore, and goes to another provider as plain text", async () => {
    const restored = await llm.restore((await both().call("Go.", { format })).save(), { format });
    expect([restored.parse(), restored.texts[0]!.commentary]).toEqual([{ ok: false }, true]);
    await restored.resume("Again.", { model: MODELS.anthropic });
    expect(vendors.last.body.messages[1].content[0]).toEqual({ type: "text", text: DRAFT });
  });
});

test("a tool that returns a response gives the model its answer without the thinking", async () => {
  const result = await scriptedModel(["<think>Perhaps 3.</think>It is 4."]).call("2 + 2?");
  expect(new llm.ToolOutput({ id: "1", name: "ask", result }).modelText).toBe("It is 4.");
});
