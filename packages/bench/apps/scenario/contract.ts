// What a contestant provides: a folder with loop.ts and stream.ts.
import type { Listing } from "./streams.js";
import type { Query, ToolResult, ToolSpec } from "./tools.js";

export const MODEL = "gpt-4o-mini";
export const API_KEY = "bench-key";
export const PROMPT = "Plan three days in Oslo for a family of four.";

export interface LoopSetup {
  baseUrl: string;
  fetch?: typeof fetch;
  tools: ToolSpec[];
  /** How many rounds of calls will come, for those that need their step limit raised. */
  rounds: number;
  execute: (tool: string, query: Query) => ToolResult;
}

/** Runs a conversation to its end, and gives the answer. */
export type Loop = (prompt: string) => Promise<string | null | undefined>;

export type TextReader = (prompt: string, onDelta: (text: string) => void) => Promise<void>;

/** Streams a listing, and gives the finished one. */
export type PartialReader = (
  prompt: string,
  onPartial: (items: readonly unknown[] | undefined) => void,
) => Promise<Listing | null | undefined>;

export interface LoopModule {
  createLoop(setup: LoopSetup): Loop | Promise<Loop>;
}

export interface StreamModule {
  createTextReader(baseUrl: string): TextReader;
  createPartialReader?(baseUrl: string): PartialReader;
}
