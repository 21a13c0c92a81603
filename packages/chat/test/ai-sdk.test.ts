import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "@jest/globals";
import { memoryStore } from "@toolscope/chat";
import { llm } from "toolscope";
import { faults } from "toolscope/testing";
import { ROOT } from "../../../test/support/project";
import { openTab, outlineOf, plain, SDKS, until } from "./support/clients";
import { calls, linesOf, startShop, SYSTEM } from "./support/shop";

const PNG = readFileSync(join(ROOT, "examples/guides/media/square.png")).toString("base64");
const refund = (amount: unknown = 4): [string, object] => ["refund", { amount }];

describe.each([6, 7] as const)("the AI SDK's client %i", (version) => {
  async function start(...args: Parameters<typeof startShop>) {
    const server = await startShop(...args);
    const clientCalls: any[] = [];
    const onToolCall = ({ toolCall }: any) => {
      if (toolCall.toolName === "locate") clientCalls.push(plain(toolCall));
    };
    const tab = openTab(version, server.api, { onToolCall });
    /** A new tab that has loaded the chat. */
    const reload = async (from = server) => {
      const { messages } = await from.stored();
      await SDKS[version].validateUIMessages({ messages });
      return openTab(version, from.api, { messages, onToolCall });
    };
    return { ...server, tab, reload, clientCalls };
  }

  test("gets thoughts, text, streaming input, progress and results, and the same after a reload", async () => {
    const { tab, shop, stored } = await start([
      {
        thought: "Look it up.",
        text: "One moment.",
        ...calls(["look", { order: "ORDER-12345" }], "slow"),
      },
      "It has shipped.",
    ]);
    const sending = tab.sendMessage({ text: "Where is it?" });
    await until(() => tab.messages[1] && tab.parts().some((part: any) => part.preliminary));
    expect(tab.parts().at(-1)).toMatchObject({ type: "tool-slow", output: { percent: 50 } });
    shop.open();
    await sending;

    expect(tab.error).toBeUndefined();
    expect(tab.outline()).toEqual([
      "Look it up.",
      "One moment.",
      "look output-available",
      "slow output-available",
      "It has shipped.",
    ]);
    const inputs = tab.shown.map(({ parts }: any) => parts[3]?.input?.order);
    expect(inputs).toContain("ORDER-");
    expect(tab.parts()[3].output).toEqual({ order: "ORDER-12345", status: "shipped" });
    expect(plain(tab.messages)).toMatchObject((await stored()).messages);
  });

  test("the stock Approve button works in a reply that has other calls", async () => {
    const { tab, shop, model } = await start([
      calls("note", refund(), "look", "note", refund("many"), "billing"),
      "Nothing is owed.",
      "Done.",
    ]);
    await tab.sendMessage({ text: "Refund me." });
    expect(shop.log.toSorted()).toEqual(["look", "note"]);
    expect(tab.parts().find((part: any) => part.approval)).toMatchObject({
      state: "approval-requested",
      input: { amount: 4, currency: "EUR" },
    });

    await tab.decide("refund");
    expect(tab.error).toBeUndefined();
    expect(shop.log.slice(2)).toEqual(["refund 4 EUR for ann", "note"]);
    expect(tab.messages).toHaveLength(2);
    expect(tab.outline().at(-1)).toBe("Done.");
    expect(tab.outline().filter((line: string) => line.includes("output"))).toHaveLength(6);
    expect(model.lastRequest.toolOutputs.map(({ error }) => error?.name)).toEqual([
      ...Array(4).fill(undefined),
      "ToolArgumentsError",
      undefined,
    ]);
  });

  test("approves one call and denies another after a reload", async () => {
    const { tab, reload, shop, model } = await start([calls(refund(1), refund(2)), "One of two."]);
    await tab.sendMessage({ text: "Refund both." });
    const again = await reload();
    await again.decide("refund", false, "Not that one.");
    expect(model.requests).toHaveLength(1);
    await again.decide("refund");

    expect(shop.log).toEqual(["refund 2 EUR for ann"]);
    expect(model.lastRequest.toolOutputs[0]!.modelText).toContain("Not that one.");
    const outline = ["refund output-denied", "refund output-available", "One of two."];
    expect([again.outline(), (await reload()).outline()]).toEqual([outline, outline]);
  });

  test("an approval that another tab has spent is refused", async () => {
    const { tab, reload, shop } = await start([calls(refund()), "Done."]);
    await tab.sendMessage({ text: "Refund me." });
    const other = await reload();
    await tab.decide("refund");
    await other.decide("refund");
    expect(other.error.message).toMatch(/given already/);
    expect(shop.log).toHaveLength(1);
  });

  test.each([false, true])(
    "shows a sub-agent, and approves inside it (reload: %s)",
    async (reloads) => {
      const { tab, reload, shop } = await start([
        calls("billing", "look"),
        { text: "Checking the bill.", ...calls("look", refund(9)) },
        "Settled.",
        "All done.",
      ]);
      await tab.sendMessage({ text: "Fix my bill." });
      const current = reloads ? await reload() : tab;
      expect(current.outline()).toEqual([
        "look output-available",
        "billing input-available",
        "> Checking the bill.",
        "> look input-available",
        "> refund input-available",
        "refund approval-requested",
      ]);
      await current.decide("refund");

      expect(current.error).toBeUndefined();
      expect(shop.log.toSorted()).toEqual(["look", "look", "refund 9 EUR for ann"]);
      expect(current.outline()).toEqual([
        "look output-available",
        "billing output-available",
        "> Checking the bill.",
        "> look output-available",
        "> refund output-available",
        "refund output-available",
        "> Settled.",
        "All done.",
      ]);
      expect((await reload()).outline()).toEqual(current.outline());
    },
  );

  test("runs a client tool once, and never one whose call was refused", async () => {
    const { tab, clientCalls, model, reload } = await start([
      calls(["locate", { exact: "very" }], ["locate", { exact: true }], refund()),
      "You are in Oslo.",
    ]);
    await tab.sendMessage({ text: "Where am I?" });
    expect(clientCalls).toMatchObject([{ input: { exact: true } }]);
    await tab.addToolOutput({
      tool: "locate",
      toolCallId: clientCalls[0].toolCallId,
      output: { city: "Oslo" },
    });
    await tab.settle();
    await tab.decide("refund");

    expect([tab.error, clientCalls.length]).toEqual([undefined, 1]);
    expect(model.lastRequest.toolOutputs.map(({ modelText }) => modelText)).toEqual([
      expect.stringContaining("arguments are invalid"),
      '{"city":"Oslo"}',
      "refunded",
    ]);
    expect((await reload()).outline()).toEqual(tab.outline());
  });

  test("asks for a waiting client tool again after a reload", async () => {
    const { tab, reload, clientCalls } = await start([calls("locate"), "You are in Oslo."]);
    await tab.sendMessage({ text: "Where am I?" });
    const again = await reload();
    await again.resumeStream();
    await again.addToolOutput({
      tool: "locate",
      toolCallId: clientCalls[1].toolCallId,
      output: "Oslo",
    });
    await again.settle();
    await again.resumeStream();
    expect([clientCalls.length, again.outline()]).toEqual([
      2,
      ["locate output-available", "You are in Oslo."],
    ]);
  });

  test("tells the model of a client tool's error", async () => {
    const { tab, clientCalls, model } = await start([calls("locate"), "Never mind."]);
    await tab.sendMessage({ text: "Where am I?" });
    const { toolCallId } = clientCalls[0];
    await tab.addToolOutput({
      tool: "locate",
      toolCallId,
      state: "output-error",
      errorText: "Blocked.",
    });
    await tab.settle();
    expect(model.lastRequest.toolOutputs).toMatchObject([
      { modelText: "Blocked.", error: expect.anything() },
    ]);
    expect(tab.outline()).toEqual(["locate output-error", "Never mind."]);
  });

  test.each(["the same", "another"])(
    "a reload leaves an approved write running, and attaches again on %s process",
    async (which) => {
      const options = { store: memoryStore(), leaseMs: 900 };
      const { tab, reload, shop, clientCalls, ...first } = await start(
        [calls("locate"), calls("slowRefund"), "Refunded."],
        options,
      );
      const other = which === "another" ? await startShop([], options) : undefined;
      await tab.sendMessage({ text: "Refund me." });
      await tab.addToolOutput({
        tool: "locate",
        toolCallId: clientCalls[0].toolCallId,
        output: "Oslo",
      });
      await tab.settle();
      void tab.decide("slowRefund");
      await until(() => shop.log.length > 0);
      await tab.stop();

      const again = await reload(other);
      const resuming = again.resumeStream();
      await until(
        () => again.shown.length > 0 && again.outline()[1] === "slowRefund input-available",
      );
      shop.open();
      await resuming;
      expect([again.error, again.messages.length, clientCalls.length]).toEqual([undefined, 2, 1]);
      expect(again.outline()).toEqual([
        "locate output-available",
        "slowRefund output-available",
        "Refunded.",
      ]);
      expect(first.model.lastRequest.toolOutputs[0]!.modelText).toBe("refunded");
    },
  );

  test("has nothing to attach to in a new or an idle chat", async () => {
    const { tab } = await start(["Hello."]);
    await tab.resumeStream();
    await tab.sendMessage({ text: "Hi." });
    await tab.resumeStream();
    expect([tab.error, tab.messages.length]).toEqual([undefined, 2]);
  });

  test("stopping during a tool closes the call, and the client does not post by itself", async () => {
    const { tab, request, shop, model, stored } = await start([calls("look", "slow"), "Yes?"]);
    const sending = tab.sendMessage({ text: "Search." });
    await until(() => shop.log.includes("slow"));
    expect((await request("POST", "/c1/stop")).status).toBe(204);
    await sending;
    await tab.settle();
    expect([tab.error, tab.outline()]).toEqual([
      undefined,
      ["look output-available", "slow output-error"],
    ]);
    expect((await stored()).status).toBe("aborted");
    await tab.sendMessage({ text: "Forget it." });
    expect(linesOf(model.lastRequest).slice(-2)).toEqual([
      expect.stringContaining("was interrupted"),
      "user: Forget it.",
    ]);
  });

  test("regenerates and edits, from the stored history", async () => {
    const { tab, model, stored } = await start(["A.", "B.", "B again.", "C."]);
    await tab.sendMessage({ text: "One." });
    await tab.sendMessage({ text: "Two." });
    tab.messages[2].parts[0].text = "Forged.";
    await tab.regenerate();
    expect(linesOf(model.lastRequest).slice(1)).toEqual([
      "user: One.",
      "assistant: A.",
      "user: Two.",
    ]);

    await tab.sendMessage({ text: "First.", messageId: tab.messages[0].id });
    expect(linesOf(model.lastRequest)).toEqual([`system: ${SYSTEM}`, "user: First."]);
    const { messages, title } = await stored();
    expect([title, messages.map(outlineOf)]).toEqual(["First.", [["First."], ["C."]]]);
  });

  test("sends files, and gets them back", async () => {
    const { tab, model, stored } = await start(["A square."]);
    const files = [
      {
        type: "file",
        mediaType: "image/png",
        filename: "a.png",
        url: `data:image/png;base64,${PNG}`,
      },
      {
        type: "file",
        mediaType: "text/plain",
        filename: "é.txt",
        url: "data:text/plain;base64,w6k=",
      },
      { type: "file", mediaType: "application/pdf", url: "https://files.example/a.pdf" },
    ];
    await tab.sendMessage({ text: "What is this?", files });
    expect(model.lastRequest.messages[1]!.content).toMatchObject([
      { source: { mimeType: "image/png", data: PNG } },
      { source: { type: "text_document_source", data: "é" } },
      { source: { url: files[2]!.url } },
      { text: "What is this?" },
    ]);
    expect((await stored()).messages[0].parts.slice(0, 3)).toEqual(files);
  });

  test("a reply that breaks keeps its text, closes its calls and can be tried again", async () => {
    const { tab, errors, reload } = await start([
      { text: "Let me", ...calls("look"), error: faults.connection() },
      "Here it is.",
    ]);
    await tab.sendMessage({ text: "Hi." });
    expect(tab.error.message).toBe("The assistant could not finish its answer. Try again.");
    expect(tab.outline()).toEqual(["Let me", "look output-error"]);
    expect(errors).toEqual([expect.any(llm.ConnectionError)]);
    expect((await reload()).outline()).toEqual(["Let me"]);
    await tab.regenerate();
    expect([tab.error, tab.outline()]).toEqual([undefined, ["Here it is."]]);
  });

  test("a new message closes the calls that were waiting", async () => {
    const { tab, shop, model, reload } = await start([calls(refund()), "As you wish."]);
    await tab.sendMessage({ text: "Refund me." });
    const other = await reload();
    await tab.sendMessage({ text: "No, wait." });
    await other.decide("refund");
    expect(linesOf(model.lastRequest).at(-2)).toMatch(/not started: the user wrote a new message/);
    expect([shop.log, other.status]).toEqual([[], "error"]);
    expect(outlineOf((await reload()).messages[1])).toEqual(["refund output-error"]);
  });
});
