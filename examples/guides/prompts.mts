// A prompt is a call with no model: it takes one each time.
import { llm, prompt } from "toolscope";

class Tutor {
  @prompt
  quiz(_model: llm.ModelLike, topic: string): llm.PendingResponse {
    return llm.ask([llm.messages.system("You set short quizzes."), llm.messages.user(topic)]);
  }
}

const define = llm.prompt((word: string) => `Define "${word}" for a child.`);
const rhyme = llm.prompt((words: string[]) => ["Make one rhyme from these words:", ...words]);

const tutor = new Tutor();
for (const model of ["openai/gpt-5-mini", "anthropic/claude-haiku-4-5"]) {
  console.log(`${model}:`, (await tutor.quiz(model, "Volcanoes")).text());
}

// Params belong to the model.
const playful = llm.model("anthropic/claude-haiku-4-5", { temperature: 1 });
console.log("With params:", (await rhyme(playful, ["lava", "guava"])).text());

// The messages alone, with no request. A model takes them, or content written out, just the same.
const messages = await define.messages("magma");
console.log("Rendered:", JSON.stringify(messages));
console.log("Without a prompt:", (await playful.call(messages)).text());
