// Every provider's failures have the same classes. Test for the narrow ones first.
// Arguments: the ids of the models to ask.
import { llm } from "toolscope";

function explain(error: unknown): string {
  if (error instanceof llm.MissingAPIKeyError) return `Set ${error.envVar}.`;
  if (error instanceof llm.AuthenticationError) return `${error.provider} refused the key.`;
  if (error instanceof llm.RateLimitError) return "Too many requests. Try again later.";
  if (error instanceof llm.APIError) return `${error.provider} answered ${error.statusCode}.`;
  if (error instanceof llm.ProviderError) return `No usable reply came from ${error.provider}.`;
  if (error instanceof llm.LLMError) return error.message;
  throw error;
}

const given = process.argv.slice(2);
for (const id of given.length > 0 ? given : ["openai/no-such-model", "nobody/model"]) {
  try {
    console.log(`${id}: ${(await llm.model(id).call("Hello.")).text()}`);
  } catch (error) {
    console.log(`${id}: ${explain(error)}`);
  }
}
