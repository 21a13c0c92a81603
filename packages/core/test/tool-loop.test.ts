// One suite for every protocol. `npm run test:live` runs it on the real services that LIVE_MODELS
// names, so each test asks in words for what its script plays, and checks only what the app can see.
import { describe, expect, test } from "@jest/globals";
import { llm, prompt, tool } from "toolscope";
import { MODELS, useVendors } from "../../../test/support/vendors";

const live = process.env.LIVE_MODELS?.split(",");
const models = live ?? Object.values(MODELS);
const vendors = useVendors({ register: !live });

// One red pixel.
const RED =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC";

class Warehouse {
  asked: unknown[] = [];

  /**
   * Counts an item's stock.
   * @param sku The item's code. @minLength 1
   */
  @tool stock(sku: string, site: "north" | "south" = "north") {
    this.asked.push(sku);
    if (sku === "Z") throw new llm.ToolError("Z is discontinued.");
    return { sku, site, count: sku === "A" ? 4711 : 815 };
  }

  /** Photographs the shelf. */
  @tool photo(): llm.Image {
    return {
      type: "image",
      source: { type: "base64_image_source", data: RED, mimeType: "image/png" },
    };
  }

  @prompt({ tools: (self) => [self] })
  ask(_model: llm.ModelLike, question: string, toolChoice?: llm.ToolChoice) {
    return llm.ask(
      [
        llm.messages.system("Use the tools. Write numbers as plain digits."),
        llm.messages.user(question),
      ],
      { toolChoice },
    );
  }
}

/** Answers with the results that it was sent. */
const quoting = ({ results }: { results: string[] }) => ({ text: results.join(" ") });
const BOTH = "Count the stock of A and of B, with both calls at once, and tell me both counts.";
const bothCalls = {
  thought: "Two lookups.",
  text: "Checking.",
  calls: [
    ["stock", { sku: "A" }],
    ["stock", { sku: "B" }],
  ] as [string, unknown][],
};

describe.each(
  models.flatMap((id) => [
    [id, "whole"],
    [id, "streamed"],
  ]),
)("%s, %s", (id, manner) => {
  const start = (
    service: Warehouse,
    question: string,
    params: llm.Params = {},
    toolChoice?: llm.ToolChoice,
  ) => {
    const pending = service.ask(new llm.Model(id!, params), question, toolChoice);
    return manner === "streamed" ? pending.stream() : pending;
  };

  test("runs parallel calls, and reports usage", async () => {
    const warehouse = new Warehouse();
    vendors.script(bothCalls, quoting);
    const answer = await (await start(warehouse, BOTH)).runTools();
    expect(answer.text()).toMatch(/4711.*815/s);
    expect([warehouse.asked, answer.finishReason, answer.thoughts]).toEqual([["A", "B"], null, []]);
    expect(answer.totalUsage.totalTokens).toBeGreaterThan(
      answer.usage!.inputTokens + answer.usage!.outputTokens,
    );
  });

  test("tells the model of a failure", async () => {
    vendors.script({ calls: [["stock", { sku: "Z" }]] }, quoting);
    expect(
      (
        await (
          await start(new Warehouse(), "Count the stock of Z, and quote any error.")
        ).runTools()
      ).text(),
    ).toMatch(/discontinued/i);
  });

  test("shows the model an image that a tool returned", async () => {
    vendors.script({ calls: [["photo", {}]] }, ({ body }) => ({
      text: JSON.stringify(body).split(RED).length === 2 ? "Red." : "I see nothing.",
    }));
    expect(
      (
        await (
          await start(new Warehouse(), "Photograph the shelf, and name the picture's colour.")
        ).runTools()
      ).text(),
    ).toMatch(/red/i);
  });

  test("forces a tool for one request", async () => {
    const obeying = ({ body }: { body: any }) =>
      /"stock"/.test(JSON.stringify(body.tool_choice ?? body.toolConfig))
        ? { calls: [["stock", { sku: "A" }]] }
        : { text: "Hello." };
    vendors.script(obeying);
    const warehouse = new Warehouse();
    await (
      await start(
        warehouse,
        "Say hello. If you must use a tool, use item A.",
        {},
        { name: "stock" },
      )
    ).runTools();
    expect(warehouse.asked).toEqual(["A"]);
  });

  test("keeps its reasoning through a round, a save and a load, with results in any order", async () => {
    vendors.script(bothCalls, quoting);
    const first = await start(new Warehouse(), BOTH, {
      thinking: { level: "low", includeThoughts: true },
    });
    await first.executeTools();
    const loaded = await llm.restore(JSON.stringify(first), { tools: [new Warehouse()] });
    expect(loaded.content).toEqual(first.content);
    expect(
      (await (await loaded.resume((await loaded.executeTools()).reverse())).runTools()).text(),
    ).toMatch(/4711.*815/s);
  });

  // With one model there is no other to hand over to, so it takes the loop back itself.
  test.each(models.filter((other) => other !== id || models.length === 1))(
    "hands a tool loop over to %s",
    async (other) => {
      vendors.script(bothCalls, quoting);
      const first = await start(new Warehouse(), BOTH, { thinking: { level: "low" } });
      const next = await first.resume(await first.executeTools(), {
        model: new llm.Model(other, { thinking: { level: "low" } }),
      });
      const answer = await next.runTools();
      expect([answer.modelId, answer.text()]).toEqual([other, expect.stringMatching(/4711.*815/s)]);
    },
  );

  test("takes an ordinary service of 30 tools", async () => {
    const seen: unknown[] = [];
    const tools = Array.from({ length: 30 }, (_, index) =>
      llm.tool({
        name: `update_${index}`,
        description: `Updates record ${index}.`,
        parameters: {
          type: "object",
          properties: {
            mode: { type: "string", const: "add" },
            limit: { type: "integer", minimum: 1, default: 5 },
            note: { type: ["string", "null"], maxLength: 80 },
            ...(index % 10 === 0 && {
              labels: { type: "object", additionalProperties: { type: "string" } },
              raw: { type: "array" },
            }),
          },
          required: ["mode"],
        },
        run: (args) => seen.push(args),
      }),
    );
    vendors.script({ calls: [["update_7", { mode: "add" }]] }, quoting);
    await (
      await new llm.Model(id!)[manner === "streamed" ? "stream" : "call"](
        "Update record 7 once, in mode add, with no other arguments.",
        { tools },
      )
    ).runTools();
    expect(seen).toMatchObject([{ mode: "add", limit: 5 }]);
  });

  test("says when the reply ran out of tokens", async () => {
    vendors.script({ text: "Once upon", stop: "max_tokens" });
    const response = await start(new Warehouse(), "Write a story of 2,000 words.", {
      maxTokens: 32,
    });
    await response.executeTools();
    expect(response.finishReason).toBe(llm.FinishReason.MAX_TOKENS);
  });
});
