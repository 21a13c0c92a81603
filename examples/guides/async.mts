// Awaiting, streaming and running side by side. Every call is a promise; there is no other form.
import { setTimeout as sleep } from "node:timers/promises";
import { call, llm, tool } from "toolscope";

const MODEL = "openai/gpt-5-mini";

class TravelDesk {
  /** Looks up the price of a night in a city, in euros. */
  @tool
  async nightlyRate(ctx: llm.Context, city: string): Promise<number> {
    await sleep(20, undefined, { signal: ctx.signal });
    return 80 + city.length * 5;
  }

  @call(MODEL, { tools: (self) => [self] })
  budget(city: string): llm.PendingResponse {
    return llm.ask(`What do three nights in ${city} cost?`);
  }

  // The content is made by a function, so that the method need not be async and can be streamed.
  @call(MODEL)
  pitch(loadCity: () => Promise<string>): llm.PendingResponse {
    return llm.ask(async () => `In one line, why visit ${await loadCity()}?`);
  }
}

const desk = new TravelDesk();
const greet = llm.prompt((city: string) => `How do people say hello in ${city}?`);

// A call, a prompt and a model, all in flight at once. A request starts when it is awaited.
const [budget, greeting, dish] = await Promise.all([
  desk.budget("Porto"),
  greet(MODEL, "Porto"),
  llm.model(MODEL).call("Name one dish from Porto."),
]);
console.log("Greeting:", greeting.text());
console.log("Dish:", dish.text());

// The async tools of one reply run side by side too.
console.log("Budget:", (await budget.runTools()).text());

const stream = await desk.pitch(() => sleep(10, "Porto")).stream();
process.stdout.write("Pitch: ");
for await (const text of stream.textStream()) process.stdout.write(text);
