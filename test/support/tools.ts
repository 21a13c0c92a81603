import { llm } from "toolscope";

export function toolCall(name: string, args: unknown = {}): llm.ToolCall {
  return {
    type: "tool_call",
    id: "id",
    name,
    args: typeof args === "string" ? args : JSON.stringify(args),
  };
}

/** Runs one call through the pipeline. */
export function execute(source: object, name: string, args?: unknown) {
  return new llm.Toolkit([source]).execute(toolCall(name, args));
}

export function toolNamed(source: object, name: string) {
  return new llm.Toolkit([source]).get(toolCall(name));
}

export function faultsOf(output: llm.ToolOutput) {
  return (output.error as llm.ToolArgumentsError | null)?.faults;
}

export const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
