import {
  Agent,
  OpenAIChatCompletionsModel,
  Runner,
  setTracingDisabled,
  type Tool,
} from "@openai/agents";
import type OpenAI from "openai";
import { MODEL } from "../../../apps/scenario/contract.js";

setTracingDisabled(true);

export const runner = new Runner({ tracingDisabled: true });

export function createAgent(client: OpenAI, tools: Tool[] = []): Agent {
  return new Agent({
    name: "Travel desk",
    model: new OpenAIChatCompletionsModel(client, MODEL),
    tools,
  });
}
