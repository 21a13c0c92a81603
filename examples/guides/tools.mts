// Tools on a call, a prompt and a model: one round, a loop, several calls at once, and web search.
import { setTimeout as sleep } from "node:timers/promises";
import { call, llm, tool } from "toolscope";

const MODEL = "openai/gpt-5-mini";

class Post {
  /**
   * Prices a parcel, in euros.
   * @param grams Its weight. @minimum 1
   */
  @tool
  price(grams: number): number {
    return 3 + Math.ceil(grams / 500);
  }

  /** Tells where a parcel is. */
  @tool
  async track(code: string): Promise<string> {
    await sleep(10);
    if (!code.startsWith("P")) throw new llm.ToolError("A tracking code starts with P.");
    return "In the van.";
  }

  @call(MODEL, { tools: (self) => [self] })
  help(question: string): llm.PendingResponse {
    return llm.ask(question);
  }
}

const post = new Post();

// The loop. The calls of one reply run side by side, and their outputs keep the calls' order.
let response = await post.help("What do 700 g and 2 kg cost, and where is P17?");
while (response.toolCalls.length > 0) {
  const outputs = await response.executeTools();
  for (const { name, modelText } of outputs) console.log(`${name}: ${modelText}`);
  response = await response.resume(outputs);
}
console.log("On a call:", response.text());

/** Converts ounces to grams. */
const toGrams = llm.tool(function toGrams(ounces: number): number {
  return ounces * 28.35;
});
console.log("Called directly:", toGrams(2));

const weigh = llm.prompt(
  { tools: [toGrams] },
  (ounces: number) => `How many grams is ${ounces} oz?`,
);
console.log("On a prompt:", (await (await weigh(MODEL, 4)).runTools()).text());

// One round by hand. A tool's own execute gives a typed result.
const asked = await llm.model(MODEL).call("How many grams is 4 oz?", { tools: [toGrams] });
for (const toolCall of asked.toolCalls) {
  console.log("On a model:", (await toGrams.execute(toolCall)).output.toFixed(1));
}

// The provider runs this one itself, so it never appears in toolCalls.
const searched = await llm
  .model(MODEL)
  .call("Is the post on strike today?", { tools: [new llm.WebSearchTool()] });
console.log("With web search:", searched.text());
