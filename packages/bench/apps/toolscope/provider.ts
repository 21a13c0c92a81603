import { llm } from "toolscope";
import { API_KEY, MODEL } from "../scenario/contract.js";

export const MODEL_ID = `openai/${MODEL}:completions`;

export function useServer(baseUrl: string, fetch?: typeof globalThis.fetch): void {
  llm.registerProvider("openai", { baseUrl, apiKey: API_KEY, fetch });
}
