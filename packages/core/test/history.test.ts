import { expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { llm } from "toolscope";
import { calls, MODEL, says, useChatServer } from "../../../test/support/chat-server";
import { Bank } from "./fixtures/bank";

const server = useChatServer();
const { assistant, system, trim, user } = llm.messages;

function exchange(id: string): llm.Message[] {
  return [
    assistant({ type: "tool_call", id, name: "balance", args: "{}" }),
    user(new llm.ToolOutput({ id, name: "balance", result: id })),
  ];
}

test("a history that is cut inside an exchange is refused before any request", async () => {
  await expect(new llm.Model(MODEL).call(exchange("a").slice(1))).rejects.toThrow(
    /no open call has the id a/,
  );
  await expect(new llm.Model(MODEL).call([user("Go."), exchange("a")[0]!])).rejects.toThrow(
    /no output answers a.*cancelTools/,
  );
  expect(server.requests).toEqual([]);
});

test("trim keeps the instructions, the prompt being worked on, and the latest whole exchanges", () => {
  const [rules, prompt] = [system("Rules."), user("Now.")];
  const latest = [...exchange("b"), ...exchange("c")];
  const messages = [rules, user("Old."), assistant("Yes."), prompt, ...exchange("a"), ...latest];
  expect(trim(messages, { maxMessages: 6 })).toEqual([rules, prompt, ...latest]);
  expect(trim(messages, { maxMessages: 9 })).toBe(messages);
});

test("any trimmed history is one that the provider accepts, and is within its limit", async () => {
  await fc.assert(
    fc.property(
      fc.array(fc.nat(3), { minLength: 1 }),
      fc.integer({ min: 1, max: 20 }),
      async (roundCounts, maxMessages) => {
        const turns = roundCounts.flatMap((rounds, turn) => [
          user(`Q${turn}`),
          ...Array.from({ length: rounds }, (_, round) => exchange(`${turn}-${round}`)).flat(),
          assistant("A"),
        ]);
        const messages = [system("Rules."), ...turns.slice(0, -1)];
        const trimmed = trim(messages, { maxMessages });
        await new llm.Model(MODEL).call(trimmed);
        expect(server.last.messages.slice(0, 2)).toMatchObject([
          { role: "system" },
          { role: "user" },
        ]);
        expect(trimmed.at(-1)).toBe(messages.at(-1));
        expect(trimmed.length - 1).toBeLessThanOrEqual(Math.max(maxMessages, 3));
        expect(trimmed.length - 1).toBeGreaterThanOrEqual(
          Math.min(maxMessages - 2, messages.length - 1),
        );
      },
    ),
    { seed: 2027, numRuns: 200 },
  );
});

test("trim never drops what the user said beside tool outputs", async () => {
  await fc.assert(
    fc.property(
      fc.array(fc.boolean(), { minLength: 1, maxLength: 12 }),
      fc.integer({ min: 1, max: 12 }),
      async (speaks, maxMessages) => {
        const said = speaks.flatMap((does, round) => (does ? `Words ${round}.` : []));
        const rounds = speaks.flatMap((does, round) => {
          const [call, { content }] = exchange(`${round}`) as [llm.Message, llm.UserMessage];
          return [call, user(does ? [...content, `Words ${round}.`] : content)];
        });
        const trimmed = trim([user("Prompt."), ...rounds], { maxMessages });
        await new llm.Model(MODEL).call(trimmed);
        const sent = JSON.stringify(server.last.messages);
        expect(sent.match(/Prompt\.|Words \d+\./g)).toEqual(["Prompt.", ...said]);
        expect(trimmed.length).toBeLessThanOrEqual(Math.max(maxMessages, 4));
      },
    ),
    { seed: 2027, numRuns: 200 },
  );
});

test("maxMessages trims what is sent, and the response keeps everything", async () => {
  server.script(...Array(5).fill(calls(["balance"])), says("Done."));
  const response = await (
    await new llm.Model(MODEL).call("Go.", { tools: [new Bank()], maxMessages: 3 })
  ).runTools();
  expect(server.last.messages.map((message: any) => message.role)).toEqual([
    "user",
    "assistant",
    "tool",
  ]);
  expect(response.messages).toHaveLength(12);
});

test("messages that the app keeps as JSON can start a new call", async () => {
  server.script(calls(["balance"], ["crash"]), says("Done."));
  const { messages } = await (
    await new llm.Model(MODEL).call("Go.", { tools: [new Bank()] })
  ).runTools();
  const sent = server.last.messages;
  await new llm.Model(MODEL).call(JSON.parse(JSON.stringify(messages)));
  expect(server.last.messages.slice(0, -1)).toEqual(sent);
});

test("media that the protocol cannot carry, or that is malformed, is refused before any request", async () => {
  const send = (part: object) => new llm.Model(MODEL).call(part as llm.Image);
  await expect(
    send({
      type: "document",
      source: { type: "url_document_source", url: "https://example.com/a.pdf" },
    }),
  ).rejects.toThrow(llm.FeatureNotSupportedError);
  await expect(
    send({
      type: "audio",
      source: { type: "base64_audio_source", data: "", mimeType: "audio/ogg" },
    }),
  ).rejects.toThrow(/WAV or MP3/);
  await expect(send({ type: "image", source: { type: "url_image_source" } })).rejects.toThrow(
    /\{ type: "url_image_source", url \}/,
  );
  expect(server.requests).toEqual([]);
});

test.each([undefined, fetch])(
  "however a conversation branches, each request holds just its own messages: fetch %p",
  async (own) => {
    llm.registerProvider("openai:completions", {
      scope: "own/",
      baseUrl: server.baseUrl,
      fetch: own,
    });
    server.script(says("é"));
    const text = fc
      .tuple(fc.string({ unit: "binary", minLength: 1 }), fc.constantFrom(1, 1, 70, 900, 30_000))
      .map(([piece, count]) => piece.repeat(count));
    await fc.assert(
      fc.property(fc.array(fc.tuple(fc.nat(), text), { maxLength: 12 }), async (steps) => {
        const responses = [await llm.model("own/model").call("Go.")];
        const histories = [["Go.", "é"]];
        for (const [choice, content] of steps) {
          const from = choice % responses.length;
          responses.push(await responses[from]!.resume(content));
          expect(server.last.messages.map((message: any) => message.content)).toEqual([
            ...histories[from]!,
            content,
          ]);
          histories.push([...histories[from]!, content, "é"]);
        }
      }),
      { seed: 8, numRuns: 25 },
    );
  },
);
