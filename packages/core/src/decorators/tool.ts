import { sourceOf } from "../calls/callables";
import { recipeIn } from "../calls/recipe";
import { subAgentOf } from "../calls/sub-agent";
import type { ContextOf } from "../environment/context";
import { UsageError } from "../errors";
import type { ToolRequest } from "../execution/policy";
import type { StandardSchema } from "../schema/explicit-schema";
import type { ArgumentsOf } from "../schema/from-json-schema";
import { noteAppCode } from "../schema/hidden-copy";
import type { JsonSchema } from "../schema/json-schema";
import type { Signature } from "../schema/signature";
import { declareTool } from "../tools/declarations";
import { checkToolOptions, type ToolOptions } from "../tools/definition";
import { type ExplicitTool, explicitTool } from "../tools/explicit-tool";
import { type AnyFunction, type FunctionTool, functionTool } from "../tools/function-tool";
import { type CallSite, captureCallSite } from "../tools/signatures";
import type { Tool } from "../tools/tool";
import { type DecoratorArguments, isDecoratorCall, methodTarget } from "./method-target";

/** Marks a method as a tool, under standard or legacy decorators. */
export interface ToolDecorator {
  /** How the compiler recognises this type, under any name. It does not exist at run time. */
  readonly "~toolscope"?: "tool";
  (method: AnyFunction, context: ClassMethodDecoratorContext<never> & { name: string }): void;
  <Method extends AnyFunction>(
    target: object,
    key: string,
    descriptor: TypedPropertyDescriptor<Method>,
  ): void;
}

/** What `tool({ … })` gives. Where it is applied tells its options the types of `self` and `ctx`. */
export interface ToolDecoratorFor<Self, Method> {
  /** How the compiler recognises this type, under any name. It does not exist at run time. */
  readonly "~toolscope"?: "tool";
  (...target: DecoratorArguments<Self, Method>): void;
}

export interface ToolFactory extends ToolDecorator {
  /** Marks a method as a tool, with options. */
  <
    Self,
    Method extends AnyFunction,
    Args = Record<string, unknown>,
    Ctx = ContextOf<Parameters<Method>>,
    Service = Self,
  >(
    options?: ToolOptions<ToolRequest<Args, Ctx, Service>> & {
      parameters?: never;
      run?: never;
      apply?: never;
    },
  ): ToolDecoratorFor<Self, Method>;
  /** Makes a tool from a free function, its types and its JSDoc. */
  <Fn extends AnyFunction, Args = Record<string, unknown>, Ctx = ContextOf<Parameters<Fn>>>(
    fn: Fn,
    options?: ToolOptions<ToolRequest<Args, Ctx, undefined>> & { kind?: never },
  ): FunctionTool<Fn>;
  /** Makes a tool from a Standard Schema (Zod 4, ArkType), with no compiler. */
  <Args, Result, Deps>(
    tool: ExplicitTool<StandardSchema<Args>, Args, Result, Deps>,
  ): Tool<Awaited<Result>>;
  /** Makes a tool from JSON Schema, with no compiler. */
  <const Schema extends JsonSchema, Result, Deps>(
    tool: ExplicitTool<Schema, ArgumentsOf<Schema>, Result, Deps>,
  ): Tool<Awaited<Result>>;
}

function createTool(...args: unknown[]): unknown {
  noteAppCode(() => captureCallSite(createTool, 3));
  if (isDecoratorCall(args)) return decorate(args, {}, captureCallSite(createTool));
  const [first = {}, options = {}, stamp] = args as [object?, ToolOptions?, Signature?];
  if (typeof first === "function") {
    const source = sourceOf(first);
    if (source?.self) {
      throw new UsageError(
        `llm.tool was given the method ${source.recipe.name}. To make it a sub-agent, put @tool above its @call.`,
      );
    }
    const site = stamp ?? captureCallSite(createTool);
    return functionTool(first as AnyFunction, options, site, subAgentOf(source?.recipe));
  }
  if (typeof first !== "object" || first === null) {
    throw new UsageError(
      'tool() takes options or a function. To name a tool, write @tool({ name: "…" }).',
    );
  }
  if ("run" in first || "parameters" in first) return explicitTool(first as never);
  return function decorator(...target: unknown[]): void {
    decorate(target, first, captureCallSite(decorator));
  };
}

function decorate(args: unknown[], options: ToolOptions, site: CallSite): void {
  const { key, isStatic, isPrivate, holder, method, original } = methodTarget("@tool", args);
  const subject = `@tool on ${String(key)}`;
  if (typeof key !== "string" || isPrivate) {
    throw new UsageError(
      `${subject} needs a plain method name. TypeScript's \`private\` keyword works.`,
    );
  }
  if (!holder)
    throw new UsageError(
      `${subject} was given no decorator metadata. Use TypeScript 5.2 or later.`,
    );
  checkToolOptions(subject, options);
  declareTool(holder, {
    key,
    isStatic,
    options,
    site,
    methods: [original, method],
    subAgentIn: (lineage) => subAgentOf(recipeIn(lineage, key)),
  });
}

/**
 * Makes a tool. As `@tool` or `@tool({ … })` it marks a method, whose name, JSDoc and parameter
 * types describe it to the model. As `llm.tool(…)` it takes a free function or an explicit schema.
 */
export const tool = createTool as ToolFactory;
