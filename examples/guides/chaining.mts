// Chains are ordinary code: one after another, by a condition, nested, and side by side.
// Calls, prompts and models mix freely in each.
import { call, llm } from "toolscope";

const MODEL = "openai/gpt-5-mini";
const model = llm.model(MODEL);
const translate = llm.prompt((text: string, language: string) => `In ${language}: ${text}`);

class Inbox {
  @call(MODEL)
  summarize(letter: string): llm.PendingResponse {
    return llm.ask(`Summarize in one line: ${letter}`);
  }

  @call(MODEL)
  classify(letter: string): llm.PendingResponse<"complaint" | "praise"> {
    return llm.ask(`Classify: ${letter}`, { format: llm.format<"complaint" | "praise">() });
  }

  @call(MODEL)
  apologize(letter: string): llm.PendingResponse {
    return llm.ask(`Apologize for: ${letter}`);
  }

  // Nested: one call's body awaits another.
  @call(MODEL)
  async subjectLine(letter: string): Promise<llm.Response> {
    const summary = await this.summarize(letter);
    return llm.ask(`Write a subject line for: ${summary.text()}`);
  }
}

const inbox = new Inbox();
const letter = "The kettle came a week late, and its lid was cracked.";

const summary = await inbox.summarize(letter);
const french = await translate(model, summary.text(), "French");
console.log("In sequence:", (await model.call(`Make this formal: ${french.text()}`)).text());

const kind = (await inbox.classify(letter)).parse();
const reply = await (kind === "complaint"
  ? inbox.apologize(letter)
  : model.call(`Say thanks for: ${letter}`));
console.log(`For a ${kind}:`, reply.text());

console.log("Nested:", (await inbox.subjectLine(letter)).text());

const versions = await Promise.all(
  ["German", "Polish"].map((language) => translate(model, reply.text(), language)),
);
const check = await model.call(["Do these say the same?", ...versions.map((each) => each.text())]);
console.log("Side by side:", check.text());
