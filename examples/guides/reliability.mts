// Retries and fallback models for a call, a prompt and a model, and two ways to recover a stream.
import { call, llm, retry } from "toolscope";

const MODEL = "openai/gpt-5-mini";
const policy: llm.RetryOptions = {
  maxRetries: 1,
  initialDelayMs: 100,
  backoffMultiplier: 3,
  maxDelayMs: 5_000,
  jitter: 0.2,
  retryOn: [llm.RateLimitError, llm.ServerError, llm.ConnectionError],
  fallbackModels: ["anthropic/claude-haiku-4-5"],
};

class Forecaster {
  @retry(policy)
  @call(MODEL)
  explain(subject: string): llm.PendingResponse {
    return llm.ask(`Explain ${subject}.`);
  }
}

const forecaster = new Forecaster();
const explain = llm.retry(
  llm.prompt((subject: string) => `Explain ${subject}.`),
  policy,
);

async function report(pending: Promise<llm.Response>): Promise<void> {
  try {
    const { modelId, retryFailures } = await pending;
    console.log(`${modelId} answered. Failed tries: ${retryFailures.length}`);
  } catch (error) {
    if (!(error instanceof llm.RetriesExhausted)) throw error;
    console.log("All failed:", error.failures.map(({ model }) => model.modelId).join(", "));
  }
}

await report(forecaster.explain("fog"));
await report(explain(MODEL, "hail"));
await report(llm.retryModel(MODEL, policy).call("Explain sleet."));

// With retries, a stream that breaks starts again. Iterate the same object once more.
const restarting = await forecaster.explain("thunder").stream();
for (;;) {
  try {
    for await (const text of restarting.textStream()) process.stdout.write(text);
    break;
  } catch (error) {
    if (!(error instanceof llm.StreamRestarted)) throw error;
    console.log("\n[starting again]");
  }
}

// Without them, resume goes on from the text that did arrive.
const plain = await llm.model(MODEL).stream("Explain rainbows.");
try {
  for await (const text of plain.textStream()) process.stdout.write(text);
} catch (error) {
  if (!(error instanceof llm.ConnectionError)) throw error;
  console.log("\n[going on]");
  const rest = await plain.resume("You were cut off. Go on from there.");
  for await (const text of rest.textStream()) process.stdout.write(text);
}
