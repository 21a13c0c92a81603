// Each way to start a stream, and each way to read one.
import { call, llm, tool } from "toolscope";

const MODEL = "openai/gpt-5-mini";

interface Walk {
  name: string;
  sights: string[];
}

class Guide {
  /** Tells whether a sight is open today. */
  @tool
  isOpen(sight: string): boolean {
    return sight !== "castle";
  }

  @call(MODEL, { tools: (self) => [self] })
  advise(question: string): llm.PendingResponse {
    return llm.ask(question);
  }
}

// From a model: text as it comes. The response fills in meanwhile.
const stream = await llm.model(MODEL).stream("Describe Ghent.");
try {
  for await (const text of stream.textStream()) process.stdout.write(text);
} catch (error) {
  // A stream can fail when it opens, and at any point after.
  if (!(error instanceof llm.ProviderError)) throw error;
  console.log(`\nIt broke after ${stream.text().length} characters.`);
}
console.log("Whole:", stream.consumed, stream.usage?.outputTokens);

// A second reader replays it, with no new request.
if (stream.consumed) {
  const types = new Set<string>();
  for await (const chunk of stream.chunkStream()) types.add(chunk.type);
  console.log("Replayed:", [...types].join());
}

// From a call: one stream for each part, in a tool loop.
let turn = await new Guide().advise("Can I see the belfry today?").stream();
for (;;) {
  for await (const part of turn.streams()) {
    if (part.contentType === "tool_call") {
      for await (const args of part.structuredStream())
        console.log(`${part.toolName} so far:`, args);
    } else console.log("Part:", await part.collect());
  }
  if (turn.toolCalls.length === 0) break;
  turn = await turn.resume(await turn.executeTools());
}
for await (const piece of turn.prettyStream()) process.stdout.write(piece);
console.log();

// From a prompt: an object that grows.
const plan = llm.prompt(
  { format: llm.format<Walk>() },
  (city: string) => `Plan a walk in ${city}.`,
);
const walk = await plan.stream(MODEL, "Ghent");
for await (const partial of walk.structuredStream()) console.log("So far:", partial);
console.log("Checked:", walk.parse());
