// An MCP server's tools on a call, a prompt and a model, and beside a local tool.
import { fileURLToPath } from "node:url";
import { stdioClient } from "@toolscope/mcp";
import { call, llm } from "toolscope";

const MODEL = "openai/gpt-5-mini";

await using client = await stdioClient(
  {
    command: process.execPath,
    args: ["--import", "tsx", "server.mts"],
    cwd: fileURLToPath(new URL(".", import.meta.url)),
  },
  {
    // A real app shows the message to its user.
    elicit({ message }) {
      console.log("Accepting:", message.replace("\n", " "));
      return { action: "accept" };
    },
  },
);
const tools = await client.listTools({ timeoutMs: 10_000 });
console.log("Tools:", tools.map(({ name }) => name).join(", "));

/** The usual loop. A remote tool needs nothing of its own. */
async function finish(response: llm.Response): Promise<string> {
  while (response.toolCalls.length > 0) {
    const outputs = await response.executeTools();
    for (const { name, modelText } of outputs) console.log(`  ${name}: ${modelText}`);
    response = await response.resume(outputs);
  }
  return response.text();
}

class Librarian {
  @call(MODEL, { tools })
  help(question: string): llm.PendingResponse {
    return llm.ask(question);
  }
}
console.log("On a call:", await finish(await new Librarian().help("Is Dune in?")));

const lookFor = llm.prompt({ tools }, (title: string) => `Is ${title} in?`);
console.log("On a prompt:", await finish(await lookFor(MODEL, "Emma")));

const model = llm.model(MODEL);
console.log("On a model:", await finish(await model.call("Is Ulysses in?", { tools })));

/** Tells the day of the week. */
const today = llm.tool(function today(): string {
  return "Monday";
});
const mixed = await model.call("What day is it, and is Dune in?", { tools: [today, ...tools] });
console.log("Beside a local tool:", await finish(mixed));

// The server lists this as a write, so it needs approval here. It then asks `elicit` too.
const args = JSON.stringify({ title: "Emma" });
const toolCall = { type: "tool_call", id: "1", name: "reserve", args } as const;
console.log((await new llm.Toolkit(tools).execute(toolCall, { approve: () => true })).output);
