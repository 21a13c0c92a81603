// Typed answers: each kind of format, the modes, and correcting a wrong answer.
import { Max, Min } from "class-validator";
import { call, llm, tool } from "toolscope";

const MODEL = "openai/gpt-5-mini";
const model = llm.model(MODEL);

/** A plant for a small garden. */
export class Plant {
  /** Its common name. */
  name!: string;
  light!: "sun" | "shade";
  @Min(1)
  @Max(300)
  heightCm!: number;
  companions: { name: string; reason?: string }[] = [];

  label(): string {
    return `${this.name} (${this.light}, ${this.heightCm} cm)`;
  }
}

export class Tag {
  text!: string;

  static formattingInstructions(): string {
    return 'Reply in JSON, as {"text": "..."}, with the text in capitals.';
  }
}

class Nursery {
  /** Lists the plants that are in stock. */
  @tool
  inStock(): string[] {
    return ["fern", "thyme"];
  }

  @call(MODEL, { tools: (self) => [self] })
  recommend(wish: string): llm.PendingResponse<Plant> {
    return llm.ask(`From the stock, recommend a plant ${wish}.`, { format: Plant });
  }
}

// A class, on a call with tools. validate() sends any faults back to the model.
const answered = await (await new Nursery().recommend("for a dark corner")).runTools();
const [plant] = await answered.validate({ maxRetries: 2 });
console.log("A class:", plant.label());

// A collection, on a prompt.
const suggest = llm.prompt(
  { format: llm.format<Plant[]>() },
  (place: string) => `Plants for ${place}?`,
);
const plants = (await suggest(model, "a balcony")).parse();
console.log("A list:", plants.map((each) => each.label()).join("; "));

// A primitive, on a model.
const days = await model.call("In how many days does cress sprout?", {
  format: llm.format<number>(),
});
console.log("A number:", days.parse());

// A mode of your choice, here with the class's own instructions.
const tag = await model.call("Write a tag for thyme.", {
  format: llm.format(Tag, { mode: "json" }),
});
console.log(`In ${tag.format?.mode} mode:`, tag.parse().text);

// Not JSON at all.
const lines = llm.outputParser(
  { formattingInstructions: "Give one step on each line." },
  (response) => response.text().split("\n"),
);
console.log("From a parser:", (await model.call("How do I sow cress?", { format: lines })).parse());
