// The fixture was written by the release that began version 1. Never write it again.
import { expect, test } from "@jest/globals";
import { memoryStore } from "@toolscope/chat";
import fixture from "./chat-v1.json";
import { outlineOf } from "./support/clients";
import { linesOf, startShop } from "./support/shop";

async function storeWith(data = fixture.head.data) {
  const store = memoryStore();
  await store.write({ ...fixture.head, data }, fixture.entries, undefined);
  return store;
}

test("a chat of version 1 opens whole, and its sub-agent's approval can be given", async () => {
  const { stored, chats, as, shop, model } = await startShop(["Settled.", "All done."], {
    store: await storeWith(),
  });
  const { title, status, messages } = await stored();
  expect([title, status]).toEqual(["Read this.", "paused"]);
  expect(messages.map(outlineOf)).toEqual([
    ["file", "Read this."],
    ["I cannot read it."],
    ["file", "And this?"],
    [
      "locate output-available",
      "look output-available",
      "refund output-denied",
      "No refund, then.",
    ],
    ["Search."],
    ["Searching.", "slow output-error"],
    ["Fix my bill."],
    [
      "billing input-available",
      "> Checking.",
      "> refund input-available",
      "refund approval-requested",
    ],
  ]);

  const { pendingApprovals } = (await chats.load("c1", { owner: "ann" }))!;
  expect(pendingApprovals).toMatchObject([
    { name: "refund", args: { amount: 9, currency: "EUR" } },
  ]);
  const run = await chats.decide("c1", [{ id: pendingApprovals[0]!.id, approved: true }], as);
  expect([(await run.finish()).text(), shop.log]).toEqual(["All done.", ["refund 9 EUR for ann"]]);
  expect(linesOf(model.lastRequest).slice(1)).toEqual([
    "user: (A file was attached here, but it could not be read.)",
    "user: Read this.",
    "assistant: I cannot read it.",
    "user: document",
    "user: And this?",
    "assistant: locate",
    "assistant: refund",
    "assistant: look",
    'user: {"city":"Oslo"}',
    'user: Tool "refund" did not run, because this call was denied: No.',
    'user: {"order":"A1","status":"shipped"}',
    "assistant: No refund, then.",
    "user: Search.",
    "assistant: Searching.",
    "assistant: slow",
    'user: Tool "slow" was interrupted, so its outcome is unknown: the run was aborted.',
    "user: Fix my bill.",
    "assistant: billing",
    "user: Settled.",
  ]);
});

test("a chat of a later version is refused, and left as it is", async () => {
  const store = await storeWith(JSON.stringify({ formatVersion: 2 }));
  const { chats, as } = await startShop([], { store });
  await expect(chats.send("c1", "Hello.", as)).rejects.toThrow(/format version 2.*Upgrade/);
  expect((await store.read("c1", 0))!.entries).toEqual(fixture.entries);
});
