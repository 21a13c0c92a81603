import { ChatOpenAICompletions } from "@langchain/openai";
import { API_KEY, MODEL } from "../../../apps/scenario/contract.js";

export function createModel(
  baseURL: string,
  fetch?: typeof globalThis.fetch,
): ChatOpenAICompletions {
  return new ChatOpenAICompletions({
    model: MODEL,
    apiKey: API_KEY,
    configuration: { baseURL, fetch },
  });
}
