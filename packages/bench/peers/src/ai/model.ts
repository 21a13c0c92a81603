import { createOpenAI } from "@ai-sdk/openai";
import type { LanguageModel } from "ai";
import { API_KEY, MODEL } from "../../../apps/scenario/contract.js";

export function createModel(baseURL: string, fetch?: typeof globalThis.fetch): LanguageModel {
  return createOpenAI({ baseURL, apiKey: API_KEY, fetch }).chat(MODEL);
}
