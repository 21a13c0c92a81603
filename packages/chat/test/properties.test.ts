// Random conversations, with sub-agents, approvals, client tools, retries, failures and reloads, through the official clients.
import { HttpAgent } from "@ag-ui/client";
import { expect, test } from "@jest/globals";
import { Chats, memoryStore } from "@toolscope/chat";
import * as fc from "fast-check";
import { llm } from "toolscope";
import { faults, scriptedModel, type Turn } from "toolscope/testing";
import { openTab, outlineOf, plain, SDKS } from "./support/clients";
import { calls, type Session, sessionOf, Shop } from "./support/shop";

const RUNS = Number(process.env.PROPERTY_RUNS ?? 60);
const API = "http://shop/api/chat";

const toolCall = fc.constantFrom<string | [string, object]>(
  ..."look slow note broken billing billing locate missing refund".split(" "),
  ["refund", { amount: 1 }],
  ["refund", { amount: 2 }],
  ["locate", { exact: 1 }],
);
const turn = fc
  .record({
    thought: fc.constantFrom("", "Thinking it over."),
    text: fc.constantFrom("", "Here is some text."),
    list: fc.array(toolCall, { maxLength: 4 }),
    breaks: fc.constantFrom(...Array(11).fill(false), true),
  })
  .map(({ list, breaks, ...said }): Turn => ({
    ...said,
    ...calls(...list),
    ...(breaks && { error: faults.connection() }),
  }));
const conversation = fc.record({
  turns: fc.array(turn, { minLength: 2, maxLength: 8 }),
  choices: fc.iterator(fc.boolean(), { minLength: Infinity }),
  retries: fc.boolean(),
});

function serve(turns: Turn[], retries: boolean, protocol: "ai-sdk" | "ag-ui") {
  const left = [...turns];
  const script = scriptedModel(() => left.shift() ?? "The end.");
  const shop = new Shop(retries ? llm.retryModel(script) : script);
  shop.open();
  const errors: unknown[] = [];
  const chats = new Chats({
    store: memoryStore(),
    agent: (ctx: Session, message) => shop.help(ctx, message),
    protocol,
    onError: (error) => errors.push(error),
  });
  const statuses: number[] = [];
  const fetch = async (url: string, init?: RequestInit) => {
    const response = await chats.handle(new Request(url, init), { owner: "ann", ctx: sessionOf() });
    if (init?.method === "POST") statuses.push(response.status);
    return response;
  };
  const stored = async (): Promise<any> => (await fetch(`${API}/c1`)).json();
  /** @param approved How many refunds the user has approved. */
  const expectAllWell = (approved: number) => {
    expect(shop.log.filter((line) => line.startsWith("refund"))).toHaveLength(approved);
    expect(statuses.filter((status) => status !== 200)).toEqual([]);
    const isScripted = (error: unknown) =>
      error instanceof llm.ToolExecutionError ||
      error instanceof llm.ConnectionError ||
      error instanceof llm.RetriesExhausted;
    expect(errors.filter((error) => !isScripted(error))).toEqual([]);
  };
  return { fetch, stored, postCount: () => statuses.length, expectAllWell };
}

test.each([6, 7] as const)(
  "the AI SDK's client %i is never stuck, and ends up with what is stored",
  async (version) => {
    const property = fc.property(conversation, async ({ turns, choices, retries }) => {
      const { fetch, stored, postCount, expectAllWell } = serve(turns, retries, "ai-sdk");
      const choose = () => choices.next().value;
      const asked: string[] = [];
      const onToolCall = ({ toolCall: { toolName, toolCallId } }: any) => {
        if (toolName === "locate") asked.push(toolCallId);
      };
      let tab = openTab(version, API, { fetch, onToolCall });
      let [approved, answered, posts] = [0, 0, 0];
      for (const text of ["One.", "Two."]) {
        await tab.sendMessage({ text });
        for (let chat = await stored(); chat.status === "paused"; chat = await stored()) {
          await SDKS[version].validateUIMessages(chat);
          // A reload would lose the answers that the tab is still holding back.
          const hasPosted = posts < postCount();
          posts = postCount();
          if (hasPosted && choose())
            tab = openTab(version, API, { fetch, onToolCall, messages: chat.messages });
          const part = tab.parts().find(({ state }: any) => state === "approval-requested");
          if (part && (choose() || answered === asked.length)) {
            const approves = choose();
            approved += Number(approves);
            await tab.addToolApprovalResponse({ id: part.approval.id, approved: approves });
          } else {
            if (answered === asked.length) throw new Error("The tab has nothing to answer.");
            await tab.addToolOutput({
              tool: "locate",
              toolCallId: asked[answered++],
              output: "Oslo",
            });
          }
          await tab.settle();
        }
        const chat = await stored();
        expect(tab.error === undefined).toBe(chat.status === "done");
      }
      expectAllWell(approved);
      expect([new Set(asked).size, answered]).toEqual([asked.length, asked.length]);
      const { messages } = await stored();
      await SDKS[version].validateUIMessages({ messages });
      // What broke off is shown live and not stored, and parallel calls may appear in another order.
      if (turns.some(({ error }) => error)) return;
      const linesOf = (all: any[]) => all.flatMap(outlineOf).toSorted();
      expect(linesOf(tab.messages)).toEqual(linesOf(messages));
    });
    await fc.assert(property, { seed: version, numRuns: RUNS });
  },
  600_000,
);

test("the AG-UI client accepts every stream, and ends up with what is stored", async () => {
  const property = fc.property(conversation, async ({ turns, choices, retries }) => {
    const { fetch, stored, expectAllWell } = serve(turns, retries, "ag-ui");
    const client = new HttpAgent({ url: API, threadId: "c1", fetch });
    let outcome: any;
    client.subscribe({ onEvent: ({ event }: any) => void (outcome = event.outcome) });
    let approved = 0;
    for (const content of ["One.", "Two."]) {
      client.addMessage({ id: content, role: "user", content });
      await client.runAgent();
      while (outcome?.interrupts ?? outcome?.pendingToolCallIds) {
        for (const toolCallId of outcome.pendingToolCallIds ?? [])
          client.addMessage({
            id: `${toolCallId}-result`,
            role: "tool",
            toolCallId,
            content: "Oslo",
          });
        const resume = client.pendingInterrupts.map(({ id }) => {
          const payload = { approved: choices.next().value };
          approved += Number(payload.approved);
          return { interruptId: id, status: "resolved" as const, payload };
        });
        await client.runAgent({ resume });
      }
    }
    expectAllWell(approved);
    if (turns.some(({ error }) => error)) return;
    const byId = (all: any[]) =>
      Object.fromEntries(
        all.filter(({ role }) => role !== "activity").map((each) => [each.id, each]),
      );
    expect(byId(plain(client.messages))).toEqual(byId((await stored()).messages));
  });
  await fc.assert(property, { seed: 1, numRuns: RUNS });
}, 600_000);
