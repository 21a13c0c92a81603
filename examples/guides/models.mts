// Using a model directly, and swapping it for a stretch of code.
import { llm } from "toolscope";

const claude = llm.model("anthropic/claude-haiku-4-5", { temperature: 0.3, maxTokens: 200 });
const gpt = llm.model("openai/gpt-5-mini");

const first = await claude.call("Name a constellation.");
console.log("From a string:", first.text());

const stream = await claude.stream([
  llm.messages.system("Be brief."),
  llm.messages.user("Name a comet."),
]);
process.stdout.write("Streamed from messages: ");
for await (const text of stream.textStream()) process.stdout.write(text);

const moved = await gpt.resume({ response: first, content: "Which is its brightest star?" });
console.log(`Resumed on ${moved.modelId}, with ${moved.messages.length} messages.`);

// useModel lets a caller's withModel replace the model that a function would choose.
async function nameMoon(): Promise<string> {
  return (await llm.useModel(claude).call("Name a moon.")).modelId;
}

console.log("By default:", await nameMoon());
await llm.withModel(gpt, async () => {
  console.log("Inside withModel:", await nameMoon());
  console.log("Nested:", await llm.withModel("google/gemini-3-flash-preview", nameMoon));
  console.log("Back to:", llm.modelFromContext()?.modelId);
});
console.log("Afterwards:", llm.modelFromContext());
