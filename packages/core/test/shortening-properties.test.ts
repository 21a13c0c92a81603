import { expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { llm } from "toolscope";
import { scriptedModel } from "toolscope/testing";
import { prose } from "../../../test/support/windowed-model";

const LIMIT = 2000;
const RUNS = Number(process.env.RUNS ?? 40);
const size = fc.oneof(
  { weight: 8, arbitrary: fc.nat(60) },
  { weight: 3, arbitrary: fc.nat(700) },
  fc.nat(6000),
);
const step = fc.record({
  reply: size,
  results: fc.array(size, { maxLength: 3 }),
  words: fc.nat(900),
  speaksBesideOutputs: fc.nat(5).map((roll) => roll === 0),
  isRestored: fc.boolean(),
});

const textsOf = ({ content }: llm.Message) =>
  [content].flat().map((part) => {
    if (part.type === "tool_output") return part.modelText;
    return part.type === "text" ? part.text : "";
  });
const tokensIn = (messages: readonly llm.Message[]) =>
  messages.flatMap(textsOf).join("").length / 4.7;

function expectAcceptable(messages: readonly llm.Message[]) {
  const idsIn = (message: llm.Message | undefined, type: string) =>
    [message?.content ?? []]
      .flat()
      .flatMap((part) => (part.type === type && "id" in part ? part.id : []));
  expect(messages.map(({ role }) => role[0]).join("")).toMatch(/^s(ua)*u$/);
  for (const [at, message] of messages.entries())
    expect(idsIn(message, "tool_output")).toEqual(idsIn(messages[at - 1], "tool_call"));
}

test("whatever is said, a request is one that providers accept, fits, has the newest words and keeps its prefix", async () => {
  const steps = fc.array(step, { minLength: 5, maxLength: 30, size: "max" });
  await fc.assert(
    fc.property(steps, fc.boolean(), async (script, summarizes) => {
      const model = scriptedModel([
        ...script.map(({ reply, results }) => ({
          text: `Reply. ${prose(reply)}`,
          toolCalls: results.map(() => ({ name: "read" })),
        })),
        "Done.",
      ]);
      const summarizer = scriptedModel(() => prose(5000));
      let newest = "Begin.";
      let response = await model.call(
        [llm.messages.system("Be kind."), llm.messages.user(newest)],
        {
          maxInputTokens: LIMIT,
          summarizeWith: summarizes ? summarizer : undefined,
        },
      );
      for (const [at, { results, words, speaksBesideOutputs, isRestored }] of script.entries()) {
        const before = model.lastRequest.messages;
        const outputs = response.toolCalls.map(
          ({ id, name }, index) => new llm.ToolOutput({ id, name, result: prose(results[index]!) }),
        );
        const speaks = outputs.length === 0 || speaksBesideOutputs;
        if (speaks) newest = `Words ${at}. ${prose(words)}`;
        if (isRestored) response = await llm.restore(response.save());
        response = await response.resume(speaks ? [...outputs, newest] : outputs);

        const { messages } = model.lastRequest;
        expectAcceptable(messages);
        expect(tokensIn(messages)).toBeLessThan(LIMIT);
        expect(messages.flatMap(textsOf)).toEqual(expect.arrayContaining(["Be kind.", newest]));
        const uncut = [...before, ...response.messages.slice(-3, -1)];
        const wasCut = JSON.stringify(messages) !== JSON.stringify(uncut);
        expect(wasCut && tokensIn(uncut) + 40 * uncut.length < LIMIT * 0.85).toBe(false);
      }
      for (const { messages } of summarizer.requests)
        expect(tokensIn(messages)).toBeLessThan(LIMIT);
    }),
    { seed: 7, numRuns: RUNS },
  );
}, 600_000);

test("a window that only refusals show never stops a conversation", async () => {
  const steps = fc.array(step, { minLength: 5, maxLength: 30, size: "max" });
  await fc.assert(
    fc.property(
      steps,
      fc.boolean(),
      fc.integer({ min: 6, max: 18 }),
      async (script, namesLimit, tenths) => {
        let next = 0;
        const model = scriptedModel(({ messages }) => {
          expectAcceptable(messages);
          const inputTokens = Math.ceil((tokensIn(messages) * tenths) / 10);
          const limitTokens = namesLimit ? LIMIT : undefined;
          if (inputTokens > LIMIT)
            return new llm.ContextLengthError("Too long.", {
              provider: "scripted",
              statusCode: 400,
              limitTokens,
            });
          const { reply = 0, results = [] } = script[next++] ?? {};
          const toolCalls = results.map(() => ({ name: "read" }));
          return { text: `Reply. ${prose(reply)}`, toolCalls, usage: { inputTokens } };
        });
        const prompt = [llm.messages.system("Be kind."), llm.messages.user("Begin.")];
        let response = await model.call(prompt, { maxInputTokens: 1e9 });
        for (const { results, words, speaksBesideOutputs } of script) {
          const outputs = response.toolCalls.map(
            ({ id, name }, index) =>
              new llm.ToolOutput({ id, name, result: prose(results[index]!) }),
          );
          const speaks = outputs.length === 0 || speaksBesideOutputs;
          response = await response.resume(
            speaks ? [...outputs, `Words. ${prose(words / 2)}`] : outputs,
          );
        }
        expect(next).toBe(script.length + 1);
      },
    ),
    { seed: 7, numRuns: RUNS },
  );
}, 600_000);
