// Reasoning: how much of it, reading it, and passing it to another provider.
import { call, llm } from "toolscope";

const CLAUDE = "anthropic/claude-haiku-4-5";
const PUZZLE = "Two trains are 90 km apart and close at 60 km/h. When do they meet?";

class Solver {
  @call(CLAUDE, { thinking: { level: "minimal" } })
  quickly(puzzle: string): llm.PendingResponse {
    return llm.ask(puzzle);
  }

  @call(CLAUDE, { maxTokens: 8_000, thinking: { level: "high", includeThoughts: true } })
  aloud(puzzle: string): llm.PendingResponse {
    return llm.ask(puzzle);
  }
}

const quick = await new Solver().quickly(PUZZLE);
console.log(`With ${quick.thoughts.length} thoughts shown:`, quick.text());

const thorough = await new Solver().aloud(PUZZLE);
for (const { thought } of thorough.thoughts) console.log("Thought:", thought);
console.log("Answer:", thorough.text());

// Another provider cannot read Claude's reasoning state, so it is given the thoughts as text.
const reviewer = llm.model("openai/gpt-5-mini", {
  thinking: { level: "low", encodeThoughtsAsText: true },
});
const review = await reviewer.resume({ response: thorough, content: "Was that reasoning sound?" });
console.log("Review:", review.text());
