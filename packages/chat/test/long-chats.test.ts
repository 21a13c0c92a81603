import { expect, test } from "@jest/globals";
import { Chats, memoryStore } from "@toolscope/chat";
import { llm } from "toolscope";
import { calls, MODEL, says, useChatServer } from "../../../test/support/chat-server";
import { cutsIn, prose, windowed } from "../../../test/support/windowed-model";

const server = useChatServer();
const ann = { owner: "ann" };

function start(answer?: (body: any) => object, options = {}) {
  const model = windowed({ tokens: 4000 }, answer);
  server.script(...Array(500).fill(model.turn));
  const parameters = { type: "object" } as const;
  const tools = [
    llm.tool({ name: "dump", parameters, run: () => prose(50_000) }),
    llm.tool({ name: "refund", parameters, write: "confirm", run: () => "refunded" }),
  ];
  const help = llm.call(MODEL, { tools, ...options }, (message: llm.UserContent) => message);
  const store = memoryStore();
  // Each turn is on a process that knows only what is stored.
  const chats = () => new Chats({ store, agent: (_ctx, message) => help(message), onError() {} });
  const say = async (text: string) => (await chats().send("c1", text, ann)).finish();
  return { ...model, chats, say };
}

const callingWhatIsAsked = ({ messages }: any) =>
  /^(dump|refund)$/.test(messages.at(-1).content)
    ? calls([messages.at(-1).content])
    : says("Done.");

test("a chat that outgrows the window is refused once, is cut rarely, and keeps its history", async () => {
  const { say, chats, accepted, refused } = start(callingWhatIsAsked);
  for (let turn = 0; turn < 100; turn++) await say(`${turn}: ${prose(100)}`);
  const [{ id }]: any = (await say("refund")).pendingApprovals;
  await (await chats().decide("c1", [{ id, approved: true }], ann)).finish();

  expect([refused.length, accepted.length]).toEqual([1, 102]);
  expect(cutsIn(accepted).length).toBeLessThan(9);
  expect((await chats().load("c1", ann))!.messages).toHaveLength(204);
});

test("one huge result, or one huge message, does not leave a chat stuck", async () => {
  const { say, accepted } = start(callingWhatIsAsked);
  expect((await say("dump")).text()).toBe("Done.");
  await expect(say(prose(50_000))).rejects.toThrow(llm.ContextLengthError);
  expect((await say("A short one.")).text()).toBe("Done.");
  const texts = accepted.at(-1).messages.map(({ content }: any) => content);
  expect([texts[0], texts.at(-1)]).toEqual(["dump", "A short one."]);
});

test("a run's cost goes on across a pause", async () => {
  const prices = { [MODEL]: { input: 0, output: 1_000_000 } };
  const { say, chats } = start(callingWhatIsAsked, { prices });
  const [{ id }]: any = (await say("refund")).pendingApprovals;
  const run = await chats().decide("c1", [{ id, approved: true }], ann);
  await run.finish();
  expect(run.cost).toBe(20);
});
