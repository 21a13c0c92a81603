import { expect, test } from "@jest/globals";
import { llm } from "toolscope";
import { type Exchange, useVendors } from "../../../test/support/vendors";

const server = useVendors();
const REFUSAL =
  "messages.1.content.0: Invalid `signature` in `thinking` block. The block is bound to a different conversation.";

function refuse({ reply }: Exchange) {
  const error = { type: "invalid_request_error", message: REFUSAL };
  reply.writeHead(400).end(JSON.stringify({ type: "error", error }));
}

/** A history in which Claude has thought, under another system message than it had. */
async function changedHistory(model: llm.Model) {
  server.script({ thought: "Hm.", text: "One." });
  const { messages } = await model.call("Hello.");
  return [llm.messages.system("New rules."), ...messages, llm.messages.user("Go on.")];
}

test("Claude is asked to drop the thinking that a changed history has made invalid", async () => {
  server.register({ headers: { "Anthropic-Beta": "my-beta" } });
  const model = new llm.Model("anthropic/claude-opus-5-5");
  const history = await changedHistory(model);
  server.script((exchange) => {
    const drops = exchange.body.thinking?.block_binding?.prefix_mismatch_behavior === "drop_block";
    return drops ? { text: "Two." } : refuse(exchange);
  });
  const response = await (await model.call(history)).resume("More.");
  expect([response.text(), server.exchanges.length]).toEqual(["Two.", 4]);
  expect(server.last.headers["anthropic-beta"]).toBe(
    "thinking-binding-controls-2026-08-01,my-beta",
  );
});

test("with thinking turned off, the blocks are left out here", async () => {
  const history = await changedHistory(new llm.Model("anthropic/claude-opus-5-5"));
  expect(JSON.stringify(history)).toContain('"signature"');
  server.script((exchange) =>
    exchange.raw.includes('"signature"') ? refuse(exchange) : { text: "Two." },
  );
  const model = new llm.Model("anthropic/claude-opus-5-5", { thinking: { level: "none" } });
  expect((await model.call(history)).text()).toBe("Two.");
});

test("a refusal that stays is thrown after one more try", async () => {
  server.script(refuse);
  await expect(new llm.Model("anthropic/claude-opus-5-5").call("Hello.")).rejects.toThrow(
    /bound to a different/,
  );
  expect(server.exchanges).toHaveLength(2);
});
