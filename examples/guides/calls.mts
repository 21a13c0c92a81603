// @call: params, what a body can return, overriding the model, and the prompt inside a call.
import { call, llm } from "toolscope";

class Kitchen {
  @call("anthropic/claude-haiku-4-5", { temperature: 0.2, maxTokens: 300 })
  dinner(ingredient: string): llm.PendingResponse {
    return llm.ask(`Suggest a dinner with ${ingredient}.`);
  }

  @call("openai/gpt-5-mini")
  compare(first: string, second: string): llm.PendingResponse {
    return llm.ask(["Which of these is quicker to cook?", first, second]);
  }

  @call("openai/gpt-5-mini")
  coach(question: string): llm.PendingResponse {
    return llm.ask([llm.messages.system("You teach beginners."), llm.messages.user(question)]);
  }
}

const kitchen = new Kitchen();
console.log("From a string:", (await kitchen.dinner("leeks")).text());
console.log("From parts:", (await kitchen.compare("Risotto", "Omelette")).text());
console.log("From messages:", (await kitchen.coach("How do I boil an egg?")).text());

const overridden = await llm.withModel("openai/gpt-5-mini", () => kitchen.dinner("beans"));
console.log("Overridden by:", overridden.modelId);

const dinner = llm.callOf(kitchen, "dinner");
console.log("Default model:", dinner.defaultModel.modelId);
console.log("Would send:", JSON.stringify(await dinner.prompt.messages("rice")));
console.log("Its prompt on:", (await dinner.prompt("openai/gpt-5-mini", "rice")).modelId);

// A free function is a call too, and can return its content directly.
const drink = llm.call("openai/gpt-5-mini", (dish: string) => `What goes well with ${dish}?`);
console.log("From a function:", (await drink("risotto")).text());
