import { dispatch, type ExecuteArguments } from "../execution/dispatch";
import type { Runnable } from "../execution/runnable";
import type { ToolCall } from "../messages/content";
import type { ToolOutput } from "../messages/tool-output";
import type { JsonSchema } from "../schema/json-schema";
import type { Definition } from "./definition";

/** A tool that can be offered to a model. */
export interface Tool<Result = unknown> {
  readonly name: string;
  readonly description: string;
  /** JSON Schema 2020-12, before any provider's dialect is applied. */
  readonly parameters: JsonSchema;
  readonly strict: boolean | undefined;
  /** Whether it has the `write` option. */
  readonly isWrite: boolean;
  /** Whether it has the `readOnly` option. */
  readonly isReadOnly: boolean;
  /** Whether the call names this tool. */
  canExecute(toolCall: ToolCall): boolean;
  /** Whether the output answers a call of this tool. It gives the output this tool's result type. */
  produced(output: ToolOutput): output is ToolOutput<Result>;
  /** Checks the call and runs it. A failure is an output with `error` set, not a rejection. */
  execute(...args: ExecuteArguments): Promise<ToolOutput<Result>>;
}

// Every installed copy of Toolscope has this key. Change it if `Runnable` changes so that others would misread one.
const RUNNABLE = Symbol.for("toolscope:runnable");

/** The one implementation of `Tool`. A function tool borrows its members. */
export class RunnableTool<Result = unknown> implements Tool<Result> {
  readonly [RUNNABLE]: Runnable;

  constructor(runnable: Runnable) {
    this[RUNNABLE] = runnable;
  }

  get name(): string {
    return definitionOf(this).name;
  }

  get description(): string {
    return definitionOf(this).description;
  }

  get parameters(): JsonSchema {
    return definitionOf(this).parameters;
  }

  get strict(): boolean | undefined {
    return definitionOf(this).strict;
  }

  get isWrite(): boolean {
    return definitionOf(this).write !== undefined;
  }

  get isReadOnly(): boolean {
    return definitionOf(this).readOnly;
  }

  canExecute(toolCall: ToolCall): boolean {
    return toolCall.name === this.name;
  }

  produced(output: ToolOutput): output is ToolOutput<Result> {
    return output.name === this.name;
  }

  execute(...args: ExecuteArguments): Promise<ToolOutput<Result>> {
    const offered = new Map([[this.name, this[RUNNABLE]]]);
    return dispatch(offered, args) as Promise<ToolOutput<Result>>;
  }

  toJSON(): object {
    const { name, description, parameters, strict } = this;
    return { name, description, parameters, strict };
  }
}

export function isTool(value: object): value is RunnableTool {
  return RUNNABLE in value;
}

export function runnableOf(tool: Tool): Runnable {
  return (tool as RunnableTool)[RUNNABLE];
}

export function definitionOf(tool: Tool): Definition {
  return runnableOf(tool).definition();
}

/** Makes a function into a tool that can still be called. */
export function makeCallableTool<Fn extends object>(fn: Fn, runnable: Runnable): Fn & Tool<never> {
  const { constructor: _constructor, ...members } = Object.getOwnPropertyDescriptors(
    RunnableTool.prototype,
  );
  return Object.defineProperties(fn, { ...members, [RUNNABLE]: { value: runnable } }) as never;
}
