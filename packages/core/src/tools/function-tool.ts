import { UsageError } from "../errors";
import type { SubAgent } from "../execution/runnable";
import type { Signature } from "../schema/signature";
import { checkToolOptions, Definition, shapeOf, type ToolOptions } from "./definition";
import { askCompiler, type CallSite } from "./signatures";
import { isTool, makeCallableTool, type Tool } from "./tool";

export type AnyFunction = (...args: never[]) => unknown;

/** A tool made from a free function. Calling it calls the function, with no checks. */
export type FunctionTool<Fn extends AnyFunction> = Fn &
  Tool<Awaited<ReturnType<Fn>>> & {
    /** The original function. */
    readonly fn: Fn;
  };

/** @param source The stamped signature, or else where to look for it. */
export function functionTool<Fn extends AnyFunction>(
  fn: Fn,
  options: ToolOptions,
  source: Signature | CallSite,
  subAgent: SubAgent | undefined,
): FunctionTool<Fn> {
  if (isTool(fn as object)) {
    throw new UsageError(
      `"${fn.name}" is a tool already, and wrapping it would drop its options. List it as it is.`,
    );
  }
  checkToolOptions(`Tool ${fn.name || "(anonymous)"}`, options);
  let definition: Definition | undefined;
  const invoke = (args: unknown[]): unknown => fn(...(args as never[]));
  const callable = Object.assign((...args: unknown[]) => invoke(args), { fn });
  return makeCallableTool(callable, {
    invoke,
    subAgent,
    definition: () =>
      (definition ??= new Definition(
        shapeOf("bindings" in source ? source : askCompiler(source, { owner: fn })),
        options,
      )),
  }) as unknown as FunctionTool<Fn>;
}
