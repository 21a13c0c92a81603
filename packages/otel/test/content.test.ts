import { expect, test } from "@jest/globals";
import { instrumentLlm, span, trace } from "@toolscope/otel";
import { llm } from "toolscope";
import { scriptedModel } from "toolscope/testing";
import { KEY } from "../../../test/support/chat-server";
import { MODELS, useVendors } from "../../../test/support/vendors";
import { obliging, type Sdk, toolOf, useSdk } from "./support";

let sdk: Sdk;
useSdk((made) => (sdk = made));
const vendors = useVendors();

const PNG = Buffer.from("89504e470d0a1a0a0000000d49484452", "hex");
const ctx = new llm.Context({ deps: { token: "DEPS" } });
const recorded = (position: number, key: string) =>
  JSON.parse(sdk.all("chat")[position]!.attributes[`gen_ai.${key}.messages`] as string);

function fail(): never {
  throw new Error("PRIVATE failure");
}

test("by default no prompt, argument, result or error text is recorded", async () => {
  const model = scriptedModel([
    { toolCalls: [{ name: "echo", args: { text: "PRIVATE" } }, { name: "fail" }] },
    "PRIVATE answer",
    new Error("PRIVATE outage"),
  ]);
  const tools = [
    toolOf(
      "echo",
      trace(({ text }: any) => text),
    ),
    toolOf("fail", trace(fail)),
  ];
  const answer = await (await model.call("PRIVATE prompt", { tools, ctx })).runTools();
  await expect(span("job", () => answer.resume("More."))).rejects.toThrow("PRIVATE");
  expect(sdk.spans).toHaveLength(10);
  expect(sdk.text).not.toMatch(/PRIVATE|DEPS|content\.test/);
});

test("on request, messages take the conventions' form, without media bytes", async () => {
  instrumentLlm({ recordContent: true });
  const model = scriptedModel([
    { thought: "Hm.", toolCalls: [{ id: "c1", name: "look", args: { text: "a" } }] },
    "Done.",
  ]);
  const media = [llm.Image.fromBytes(PNG), llm.Image.fromUrl("https://example.com/a.png?sig=1")];
  const prompt = [llm.messages.system("Be brief."), llm.messages.user(["See.", ...media])];
  const tools = [toolOf("look", () => ({ size: 2, file: PNG }))];
  await (await model.call(prompt, { tools, ctx })).runTools();

  const parts = [
    { type: "reasoning", content: "Hm." },
    { type: "tool_call", id: "c1", name: "look", arguments: { text: "a" } },
  ];
  const response = { size: 2, file: "(bytes)" };
  expect(recorded(0, "output")).toEqual([{ role: "assistant", parts, finish_reason: "tool_call" }]);
  expect(recorded(1, "input")).toEqual([
    { role: "system", parts: [{ type: "text", content: "Be brief." }] },
    {
      role: "user",
      parts: [
        { type: "text", content: "See." },
        { type: "blob", modality: "image", mime_type: "image/png", content: "" },
        { type: "uri", modality: "image", uri: "https://example.com/a.png" },
      ],
    },
    { role: "assistant", parts },
    { role: "tool", parts: [{ type: "tool_call_response", id: "c1", response }] },
  ]);
  expect(sdk.one("execute_tool").attributes).toMatchObject({
    "gen_ai.tool.call.arguments": '{"text":"a"}',
    "gen_ai.tool.call.result": JSON.stringify(response),
  });
  expect(sdk.text).not.toContain("DEPS");
});

test("recorded content is bounded, stays JSON and keeps the latest messages", async () => {
  instrumentLlm({ recordContent: true, maxTextLength: 101 });
  const history = Array.from({ length: 500 }, (_, n) => llm.messages.user(`Message ${n}.`));
  const tools = [toolOf("look", () => Array.from({ length: 20_000 }, () => ({})))];
  const prompt = [...history, llm.messages.user("😀".repeat(9999))];
  await (await obliging({ text: "x".repeat(9999) }).call(prompt, { tools })).runTools();
  expect(
    recorded(0, "input")
      .slice(-2)
      .map(({ parts }: any) => parts[0].content),
  ).toEqual(["Message 499.", `${"😀".repeat(50)}…`]);
  const lengths = sdk.spans.flatMap(({ attributes }) =>
    Object.values(attributes).map((value) => String(value).length),
  );
  expect(Math.max(...lengths)).toBeLessThan(600);
});

test("on request, an error's text is recorded, but no key that a provider echoes", async () => {
  instrumentLlm({ recordContent: true });
  vendors.script(({ reply }) => {
    reply.writeHead(401).end(JSON.stringify({ error: { message: `Bad key ${KEY}` } }));
  });
  await expect(new llm.Model(MODELS.chat).call("Go.")).rejects.toThrow(llm.AuthenticationError);
  expect(sdk.one("chat").events[0]!.attributes!["exception.message"]).toContain("Bad key");
  expect(sdk.text).not.toContain(KEY);
});

test("instrumentLlm's request for content does not extend to trace", () => {
  instrumentLlm({ recordContent: true });
  trace((text: string) => text)("PRIVATE");
  expect(sdk.text).not.toContain("PRIVATE");
});

test("trace records on request, without deps, keys or bytes, and uses nothing up", async () => {
  const iterator = [1, 2].values();
  const cycle: any = {};
  cycle.self = cycle;
  const answer = trace((..._args: unknown[]) => obliging().call("Go.", { ctx }), {
    recordContent: true,
  });
  const image = llm.Image.fromBytes(PNG);
  await answer(
    ctx,
    { deps: ctx.deps },
    { apiKey: KEY, n: 1n },
    image,
    PNG,
    new Set([new Date(0)]),
    iterator,
    cycle,
  );
  const { attributes } = sdk.one("anonymous");
  expect(JSON.parse(attributes["toolscope.trace.arguments"] as string).slice(0, -1)).toEqual([
    "(context)",
    { deps: "(hidden)" },
    { apiKey: "(hidden)", n: "1" },
    { type: "image", source: "(bytes)" },
    "(bytes)",
    ["1970-01-01T00:00:00.000Z"],
    "(iterable)",
  ]);
  expect(attributes["toolscope.trace.result"]).toBe("Done.");
  expect([...iterator]).toEqual([1, 2]);
});

test("a value that cannot be read changes no call", () => {
  const value = { toJSON: fail };
  expect(trace((given: object) => given, { recordContent: true })(value)).toBe(value);
  expect(sdk.tree).toBe("anonymous");
});
