import { describe, expect, test } from "@jest/globals";
import { llm, tool } from "toolscope";
import {
  calls,
  completion,
  MODEL,
  says,
  useChatServer,
  wireCall,
} from "../../../test/support/chat-server";

const server = useChatServer();

class Relay {
  log: string[] = [];
  #release!: () => void;
  #released = new Promise<void>((resolve) => (this.#release = resolve));

  // It finishes only if a later call runs meanwhile.
  @tool async wait() {
    await this.#released;
    this.log.push("wait");
    return "waited";
  }
  @tool release() {
    this.#release();
    this.log.push("release");
    return { released: true };
  }
}

const start = (service = new Relay()) => new llm.Model(MODEL).call("Go.", { tools: [service] });

test("a response shows its content, history and usage", async () => {
  const usage = {
    prompt_tokens: 10,
    completion_tokens: 7,
    total_tokens: 17,
    prompt_tokens_details: { cached_tokens: 4 },
    completion_tokens_details: { reasoning_tokens: 2 },
  };
  server.script(
    completion({ content: "Looking.", tool_calls: [wireCall("release")] }, "tool_calls", { usage }),
  );
  const response = await start();
  const proposed = { type: "tool_call", id: "call_release", name: "release", args: "{}" };
  expect(response.toolCalls).toEqual([proposed]);
  expect(response.text()).toBe("Looking.");
  expect(response.pretty()).toBe("Looking.\n\n**ToolCall (release):** {}");
  expect(response.messages).toMatchObject([
    { role: "user", content: [{ type: "text", text: "Go." }] },
    { role: "assistant", content: [{ type: "text", text: "Looking." }, proposed], modelId: MODEL },
  ]);
  expect(response.finishReason).toBeNull();
  expect(response.usage).toEqual({
    providerToolUsage: null,
    inputTokens: 10,
    outputTokens: 7,
    cacheReadTokens: 4,
    cacheWriteTokens: 0,
    reasoningTokens: 2,
    totalTokens: 17,
    raw: usage,
  });
  expect(response.toolkit.get(response.toolCalls[0]!).name).toBe("release");
  expect(await response.toolkit.execute(response.toolCalls[0]!)).toBeInstanceOf(llm.ToolOutput);
});

test("executeTools runs sync and async tools concurrently, once, and keeps call order", async () => {
  server.script(calls(["wait"], ["release"]));
  const relay = new Relay();
  const response = await start(relay);
  const outputs = await response.executeTools();
  expect(outputs.map(({ id, result }) => [id, result])).toEqual([
    ["call_0", "waited"],
    ["call_1", { released: true }],
  ]);
  expect(await response.executeTools()).toEqual(outputs);
  expect(relay.log).toEqual(["release", "wait"]);
});

describe("resume", () => {
  test("takes one output, a hand-made one, or outputs with text", async () => {
    server.script(calls(["release"]), says("Done."));
    const response = await start();
    const [output] = await response.executeTools();
    await response.resume(output!);
    expect(server.results).toEqual(['{"released":true}']);
    await response.resume({ type: "tool_output", id: "call_0", name: "release", result: [1] });
    expect(server.results).toEqual(["[1]"]);
    await response.resume(["Be brief.", output!]);
    expect(server.last.messages.slice(2).map((message: any) => message.role)).toEqual([
      "tool",
      "user",
    ]);
  });

  test("sends each result under its call's id, in any order", async () => {
    server.script(calls(["wait"], ["release"]), says("Done."));
    const response = await start();
    await response.resume((await response.executeTools()).reverse());
    expect(server.last.messages.slice(2)).toEqual([
      { role: "tool", tool_call_id: "call_1", content: '{"released":true}' },
      { role: "tool", tool_call_id: "call_0", content: "waited" },
    ]);
  });

  test("leaves the old response usable, so a conversation can branch", async () => {
    server.script(({ body }) =>
      says(body.messages.map((message: any) => message.content).join("|")),
    );
    const root = await start();
    const [left, right] = await Promise.all([root.resume("L"), root.resume("R")]);
    expect([left.text(), right.text()]).toEqual(["Go.|Go.|L", "Go.|Go.|R"]);
    expect(root.messages).toHaveLength(2);
    expect(server.last.tools).toHaveLength(2);
  });

  test("is not affected by later edits to the prompt's messages", async () => {
    const part = { type: "text" as const, text: "before" };
    const response = await new llm.Model(MODEL).call([{ role: "user", content: [part] }]);
    part.text = "after";
    expect(response.messages[0]!.content).toEqual([{ type: "text", text: "before" }]);
    expect(() => (response.messages as unknown[]).pop()).toThrow(/delete|read only|extensible/);
  });

  test("refuses missing, repeated and foreign outputs before any request", async () => {
    server.script(calls(["wait"], ["release"]));
    const response = await start();
    const [first, second] = await response.executeTools();
    const foreign = new llm.ToolOutput({ id: "other", name: "wait", result: 1 });
    await expect(response.resume(first!)).rejects.toThrow(/no output answers call_1/);
    await expect(response.resume("Never mind.")).rejects.toThrow(/call_0, call_1/);
    await expect(response.resume([first!, second!, first!])).rejects.toThrow(
      /no open call has the id call_0/,
    );
    await expect(response.resume([first!, second!, foreign])).rejects.toThrow(/the id other/);
    await expect(response.resume(response.executeTools() as never)).rejects.toThrow(/Await it/);
    expect(server.requests).toHaveLength(1);
  });

  test("names the cause of an empty list", async () => {
    await expect((await start()).resume([])).rejects.toThrow(/toolCalls\.length > 0/);
  });
});

test("runTools returns a response with no calls as it is", async () => {
  const response = await start();
  expect(await response.runTools()).toBe(response);
});

test("a response's messages start a new call", async () => {
  const { messages } = await start();
  await new llm.Model(MODEL).call([...messages, llm.messages.user("More.")]);
  expect(server.last.messages.map((message: any) => message.content)).toEqual([
    "Go.",
    "Done.",
    "More.",
  ]);
});
