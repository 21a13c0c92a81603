import OpenAI from "openai";
import { API_KEY } from "../../apps/scenario/contract.js";

export function createClient(baseURL: string, fetch?: typeof globalThis.fetch): OpenAI {
  return new OpenAI({ baseURL, apiKey: API_KEY, fetch });
}
