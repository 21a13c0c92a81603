// All that a response tells, and how to go on from one.
import { llm } from "toolscope";

const model = llm.model("anthropic/claude-haiku-4-5", { maxTokens: 40 });
const response = await model.call("Tell the history of the bicycle.");

console.log("Text:", response.text());
console.log("For a person:", response.pretty());
console.log("Parts:", response.content.map(({ type }) => type).join());
console.log(
  "Texts, calls, thoughts:",
  response.texts.length,
  response.toolCalls.length,
  response.thoughts.length,
);

console.log("From:", response.providerId, response.modelId, response.providerModelName);
console.log("Params:", response.params);
console.log("The provider's own keys:", Object.keys(response.raw as object).join());
console.log("Tokens in and out:", response.usage?.inputTokens, response.usage?.outputTokens);

// finishReason is null unless something stopped the model.
const wasCutOff = response.finishReason === llm.FinishReason.MAX_TOKENS;
console.log("Cut off:", wasCutOff);

const next = await response.resume(wasCutOff ? "Go on." : "Who added the pedals?");
console.log("Roles:", next.messages.map(({ role }) => role).join());
console.log("Tokens of both:", next.totalUsage.totalTokens);
