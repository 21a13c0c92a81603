// Which server a model id goes to, and with which key.
// It reads TEAM_KEY, RELAY_URL and RELAY_KEY, and OPENAI_BASE_URL if that is set.
import { llm } from "toolscope";

const { TEAM_KEY, RELAY_URL, RELAY_KEY, OPENAI_BASE_URL } = process.env;

// A key of your own for a built-in provider.
llm.registerProvider("openai", { apiKey: TEAM_KEY, baseUrl: OPENAI_BASE_URL });

// Any server that speaks Chat Completions. It gets a new scope, and also takes over part of openai/.
llm.registerProvider("openai:completions", {
  scope: ["relay/", "openai/gpt-4"],
  baseUrl: RELAY_URL,
  apiKey: RELAY_KEY,
});

// The longest scope that matches wins.
for (const id of ["openai/gpt-5-mini", "openai/gpt-4.1", "relay/meta-llama/llama-3.3-70b"]) {
  const response = await llm.model(id).call("Hello.");
  console.log(`${id} went to ${response.providerId}: ${response.text()}`);
}
