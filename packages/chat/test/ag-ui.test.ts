import { HttpAgent } from "@ag-ui/client";
import { EventSchemas, MessageSchema } from "@ag-ui/core/schemas";
import { expect, jest, test } from "@jest/globals";
import { memoryStore } from "@toolscope/chat";
import { faults } from "toolscope/testing";
import { plain, until } from "./support/clients";
import { calls, linesOf, startShop } from "./support/shop";

// The client logs each refusal that it also throws.
jest.spyOn(console, "error").mockImplementation(() => {});

const refund: [string, object] = ["refund", { amount: 4 }];

async function start(steps: Parameters<typeof startShop>[0], options = {}) {
  const server = await startShop(steps, { protocol: "ag-ui", ...options });
  const events: any[] = [];
  const connect = (initialMessages: any[] = [], Agent = HttpAgent, url = server.api) => {
    const agent = new Agent({ url, threadId: "c1", initialMessages });
    agent.subscribe({ onEvent: ({ event }) => void events.push(EventSchemas.parse(event)) });
    return agent;
  };
  const client = connect();
  const say = (content: any, parameters = {}) => {
    client.addMessage({ id: crypto.randomUUID(), role: "user", content });
    return client.runAgent(parameters);
  };
  const loaded = async () => {
    const chat = await server.stored();
    for (const message of chat.messages) MessageSchema.parse(message);
    return chat;
  };
  return { ...server, events, client, connect, say, loaded };
}

const approving = ({ id }: any, payload: object = { approved: true }) => ({
  resume: [{ interruptId: id, status: "resolved" as const, payload }],
});
const withoutProgress = (messages: any[]) =>
  plain(messages.filter(({ role }) => role !== "activity"));

test("a run's thoughts, text, input, progress and results add up to the stored messages", async () => {
  const { say, client, shop, events, loaded } = await start([
    {
      thought: "Look it up.",
      text: "One moment.",
      ...calls(["look", { order: "ORDER-12345" }], "slow"),
    },
    "It has shipped.",
  ]);
  const running = say("Where is it?");
  await until(() => events.some(({ type }) => type === "ACTIVITY_SNAPSHOT"));
  shop.open();
  await running;

  expect(events.find(({ type }) => type === "ACTIVITY_SNAPSHOT").content.value).toEqual({
    percent: 50,
  });
  expect(events.filter(({ type }) => type === "TOOL_CALL_ARGS").length).toBeGreaterThan(2);
  expect(
    withoutProgress(client.messages).map(({ role, content }: any) => `${role}: ${content}`),
  ).toEqual([
    "user: Where is it?",
    "reasoning: Look it up.",
    "assistant: One moment.",
    'tool: {"order":"ORDER-12345","status":"shipped"}',
    "tool: found",
    "assistant: It has shipped.",
  ]);
  expect(withoutProgress(client.messages)).toEqual((await loaded()).messages);
});

test("an interrupt is answered once, and a repeat runs nothing", async () => {
  const { say, client, connect, shop, loaded } = await start([calls(refund, "look"), "Done."]);
  await say("Refund me.");
  const [interrupt] = client.pendingInterrupts;
  expect(interrupt).toMatchObject({
    reason: "tool_call",
    metadata: { args: { amount: 4, currency: "EUR" } },
  });
  const { messages, interrupts } = await loaded();
  expect(interrupts).toEqual(plain([interrupt]));

  await expect(
    connect(messages).runAgent(approving(interrupt, { approved: true, editedArgs: { amount: 9 } })),
  ).rejects.toThrow(/editedArgs/);
  await client.runAgent(approving(interrupt));
  await expect(connect(messages).runAgent(approving(interrupt))).rejects.toThrow(/409/);
  expect(shop.log).toEqual(["look", "refund 4 EUR for ann"]);
  expect(client.messages.at(-1)).toMatchObject({ content: "Done." });
});

test("a cancelled interrupt is a denial, and can come with a new message", async () => {
  const { say, client, shop, model } = await start([calls(refund), calls(refund), "Fine."]);
  const cancelling = () => ({
    resume: [{ interruptId: client.pendingInterrupts[0]!.id, status: "cancelled" as const }],
  });
  await say("Refund me.");
  await client.runAgent(cancelling());
  expect(model.lastRequest.toolOutputs[0]!.modelText).toContain("denied");
  await say("Leave it.", cancelling());
  expect([shop.log, model.lastRequest.text]).toEqual([[], "Leave it."]);
});

test("a sub-agent is suspended at its interrupt, and goes on in the next run", async () => {
  const { say, client, events, shop, loaded } = await start([
    calls("billing"),
    { text: "Checking.", ...calls(refund) },
    "Settled.",
    "All done.",
  ]);
  await say("Fix my bill.");
  await client.runAgent(approving(client.pendingInterrupts[0]));
  const ofSubAgent = events.filter(({ type }) => type.startsWith("SUBAGENT"));
  expect(ofSubAgent.map(({ type, name, outcome }) => [type, name ?? outcome?.type])).toEqual([
    ["SUBAGENT_STARTED", "billing"],
    ["SUBAGENT_FINISHED", "suspended"],
    ["SUBAGENT_STARTED", "billing"],
    ["SUBAGENT_FINISHED", undefined],
  ]);
  expect(shop.log).toEqual(["refund 4 EUR for ann"]);
  expect(plain(client.messages)).toEqual((await loaded()).messages);
});

test("a client tool is answered by a tool message, and the client's own tools are not offered", async () => {
  const { say, client, events, model } = await start([calls("locate"), "You are in Oslo."]);
  await say("Where am I?", { tools: [{ name: "wipe", description: "Wipes.", parameters: {} }] });
  const [toolCallId] = events.at(-1).outcome.pendingToolCallIds;
  client.addMessage({ id: "t1", role: "tool", toolCallId, content: "Oslo" });
  await client.runAgent();
  expect(model.lastRequest.toolOutputs).toMatchObject([{ modelText: "Oslo" }]);
  expect(model.lastRequest.toolNames).not.toContain("wipe");
  expect(client.messages.map(({ role }) => role)).toEqual([
    "user",
    "assistant",
    "tool",
    "assistant",
  ]);
});

class Attaching extends HttpAgent {
  protected override requestInit(): RequestInit {
    return { headers: { accept: "text/event-stream" } };
  }
}

test.each(["the same", "another"])("a client attaches again on %s process", async (which) => {
  const options = { store: memoryStore(), leaseMs: 900, protocol: "ag-ui" as const };
  const { say, client, connect, shop, loaded, api } = await start(
    [{ text: "Searching.", ...calls("look", "slow") }, "Found."],
    options,
  );
  const url = which === "another" ? (await startShop([], options)).api : api;
  const running = say("Search.").catch(() => undefined);
  await until(() => shop.log.includes("slow"));
  client.abortRun();
  await running;

  const { messages } = await loaded();
  const again = connect(messages, Attaching, `${url}/c1/stream`);
  const following = again.runAgent();
  await until(() => again.isRunning);
  setTimeout(() => shop.open(), 100);
  await following;
  expect(withoutProgress(again.messages)).toEqual((await loaded()).messages);
  expect(again.messages.at(-1)).toMatchObject({ content: "Found." });
});

test("a stop is a cancelled run, and a failure an error with none of its text", async () => {
  const { say, events, shop, request } = await start([
    calls("slow"),
    { text: "Let me", ...calls("look"), error: faults.connection() },
  ]);
  const running = say("Search.");
  await until(() => shop.log.includes("slow"));
  await request("POST", "/c1/stop");
  await running;
  expect(events.at(-1).outcome).toEqual({ type: "cancelled" });
  await say("Again.");
  expect(events.at(-1)).toEqual({
    type: "RUN_ERROR",
    message: "The assistant could not finish its answer. Try again.",
  });
});

test("takes files, and answers a known message again", async () => {
  const { say, connect, model, loaded } = await start(["A note.", "Still a note."]);
  const source = { type: "data", value: "aGk=", mimeType: "text/plain" };
  const content = [
    { type: "text", text: "Read." },
    { type: "document", source },
  ];
  await say(content);
  const { messages } = await loaded();
  expect(messages[0].content).toEqual(content);
  await connect(messages.slice(0, 1)).runAgent();
  expect(linesOf(model.lastRequest).slice(1)).toEqual(["user: Read.", "user: document"]);
  expect((await loaded()).messages.slice(1)).toMatchObject([{ content: "Still a note." }]);
});

test("an approval may come with the user's old message, but not with a new one", async () => {
  const { say, client, connect, shop } = await start([calls(refund), "Done."]);
  await say("Refund me.");
  const resuming = approving(client.pendingInterrupts[0]);
  const fresh = { id: "new", role: "user", content: "And more." };
  await expect(connect([fresh]).runAgent(resuming)).rejects.toThrow(/one after the other/);
  await connect(client.messages.slice(0, 1)).runAgent(resuming);
  expect(shop.log).toHaveLength(1);
});

test("a repeated request does not drop the turns that followed it", async () => {
  const { say, client, connect, loaded } = await start(["A.", "B."]);
  await say("One.");
  await say("Two.");
  await expect(connect(client.messages.slice(0, 1)).runAgent()).rejects.toThrow(/409/);
  expect((await loaded()).messages).toHaveLength(4);
});
