import { expect, test } from "@jest/globals";
import { Chats, memoryStore } from "@toolscope/chat";
import { llm } from "toolscope";
import { faults, scriptedModel } from "toolscope/testing";
import { calls, linesOf } from "./support/shop";

const picture = (name: string) => llm.Image.fromUrl(`https://files.example/${name}`);
const UNREAD = expect.stringContaining("could not be read");

/** A chat whose provider refuses each request that matches `provider.refuses`. */
function start() {
  const provider = { refuses: /^$/ };
  const model = scriptedModel(({ messages, text }) => {
    if (provider.refuses.test(JSON.stringify(messages))) return faults.badRequest();
    return /^(screenshot|read)$/.test(text) ? calls(text) : "Done.";
  });
  const png = llm.Image.fromBytes(Buffer.from("\x89PNG\r\n\x1a\n0000", "latin1"));
  const tools = [
    llm.tool({
      name: "screenshot",
      parameters: { type: "object" },
      run: () => ["home", png],
    }),
    llm.tool({ name: "read", parameters: { type: "object" }, run: () => "forbidden words" }),
  ];
  const help = llm.call(model, { tools }, (message: llm.UserContent) => message);
  const chats = new Chats({
    store: memoryStore(),
    agent: (_ctx, message) => help(message),
    onError() {},
  });
  const say = async (message: llm.UserContent) =>
    (await chats.send("c1", message, { owner: "ann" })).finish();
  /** What the user's side of the next request is. It has to be taken at the first try. */
  async function nextRequest() {
    const before = model.requests.length;
    await say("Next.");
    expect(model.requests).toHaveLength(before + 1);
    return linesOf(model.lastRequest)
      .filter((line) => line.startsWith("user"))
      .map((line) => line.slice(6));
  }
  return { provider, say, nextRequest };
}

test("a new file that is refused is left out, and an old one stays", async () => {
  const { provider, say, nextRequest } = start();
  provider.refuses = /broken/;
  await say([picture("good")]);
  expect((await say(["See this.", picture("broken")])).text()).toBe("Done.");
  expect(await nextRequest()).toEqual(["image", "See this.", UNREAD, "Next."]);
});

test("an old file whose address has expired is left out, and a new one stays", async () => {
  const { provider, say, nextRequest } = start();
  await say([picture("expired")]);
  provider.refuses = /expired/;
  await say([picture("good")]);
  expect(await nextRequest()).toEqual([UNREAD, "image", "Next."]);
});

test.each([
  ["screenshot", /iVBOR/, /home.*images could not be read/s],
  ["read", /forbidden/, /"read" ran, but its result could not be sent/],
])("what is refused of the result of %s is left out", async (name, refuses, told) => {
  const { provider, say, nextRequest } = start();
  provider.refuses = refuses;
  expect((await say(name)).text()).toBe("Done.");
  expect(await nextRequest()).toEqual([name, expect.stringMatching(told), "Next."]);
});

test("a message whose words are refused fails, and is left out once another has come", async () => {
  const { provider, say, nextRequest } = start();
  provider.refuses = /forbidden/;
  await expect(say("forbidden words")).rejects.toThrow(llm.BadRequestError);
  await say("Sorry.");
  expect(await nextRequest()).toEqual([
    expect.stringContaining("could not be sent"),
    "Sorry.",
    "Next.",
  ]);
});

test("a refusal that has another cause leaves nothing out", async () => {
  const { provider, say, nextRequest } = start();
  provider.refuses = /./;
  await expect(say(["See this.", picture("good")])).rejects.toThrow(llm.BadRequestError);
  provider.refuses = /^$/;
  expect(await nextRequest()).toEqual(["See this.", "image", "Next."]);
});
