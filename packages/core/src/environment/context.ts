import { brand, checkOptions, type OptionRule, optionRules, UsageError } from "../errors";
import type { AttemptScope } from "../execution/attempt-scope";
import type { ToolCall } from "../messages/content";
import { MODEL_VIEW } from "../schema/to-json";

/** The signal that a context really has. Reading `signal` would make one up. */
export const OWN_SIGNAL = Symbol.for("toolscope:own signal");

/** The key under which a tool's context has the tool call that it was made for. */
export const SCOPE = Symbol.for("toolscope:scope");

/** The key under which a context that has lost its signal has the one that it was made from. */
const ORIGINAL = Symbol.for("toolscope:original context");

const CONTEXT_RULES = { deps: optionRules.anything, signal: optionRules.signal };

/**
 * Carries the app's dependencies to prompts, tools and `authorize`. A tool's first parameter of
 * this type is filled in by Toolscope and is never shown to the model.
 */
export class Context<Deps = unknown> {
  /** How the compiler recognises this type. It does not exist at run time. */
  declare readonly "~toolscope"?: "context";
  readonly deps: Deps;
  readonly [OWN_SIGNAL]: AbortSignal | undefined;

  /** @param options A `signal` here stops every request and tool that uses this context. */
  constructor(options: { deps: Deps; signal?: AbortSignal | undefined }) {
    checkOptions("llm.Context", options, CONTEXT_RULES);
    this.deps = options.deps;
    this[OWN_SIGNAL] = options.signal;
  }

  /** A tool that returns its context by mistake does not disclose `deps`. */
  [MODEL_VIEW](): string {
    return "(context)";
  }

  /** In a tool, this aborts when the run is cancelled or its time is up. Pass it to `fetch` and the like. */
  get signal(): AbortSignal {
    return this[OWN_SIGNAL] ?? new AbortController().signal;
  }

  /**
   * In a tool, the same for one call in every process. Another call has it only if it repeats a
   * write whose outcome is unknown.
   */
  get idempotencyKey(): string {
    throw outsideTool("idempotencyKey");
  }

  /** In a tool, the call that it is answering. */
  get toolCall(): ToolCall {
    throw outsideTool("toolCall");
  }

  /** In a tool, sends a `tool_progress` event, which the model never sees. Elsewhere it does nothing. */
  progress(this: void, _value: unknown): void {}
}

brand({ Context });

function outsideTool(member: string): UsageError {
  return new UsageError(
    `ctx.${member} exists only while Toolscope runs a tool. Use executeTools() or toolkit.execute().`,
  );
}

export const EMPTY_CONTEXT: Context = Object.defineProperty(
  new Context({ deps: undefined }),
  "deps",
  {
    enumerable: false,
    get(): never {
      throw new UsageError(
        "ctx.deps was read, but the call was given no context. Pass { ctx: new llm.Context({ deps }) }.",
      );
    },
  },
);

/** The signal that a context was made with, if any. */
export function signalOf(ctx: Context | undefined): AbortSignal | undefined {
  return ctx?.[OWN_SIGNAL];
}

/** The attempt at a tool call that a context was made for, if any. */
export function scopeOf(ctx: Context | undefined): AttemptScope | undefined {
  return (ctx as { [SCOPE]?: AttemptScope } | undefined)?.[SCOPE];
}

/** A context with some members replaced. It is a proxy, so that a subclass keeps its own, private ones too. */
export function contextView(ctx: Context, replaced: (key: string | symbol) => unknown): Context {
  return new Proxy(ctx, {
    get(target, key): unknown {
      const replacement = replaced(key);
      if (replacement !== undefined) return replacement;
      const value: unknown = Reflect.get(target, key);
      return typeof value === "function" && key !== "constructor" && !Object.hasOwn(target, key)
        ? value.bind(target)
        : value;
    },
  });
}

/** For integrations: the same context, for the same request, but with another signal in the place of its own. */
export function withSignal<Ctx extends Context>(ctx: Ctx, signal: AbortSignal): Ctx {
  const original = originalOf(ctx);
  const members = { signal, [OWN_SIGNAL]: signal, [ORIGINAL]: original };
  return contextView(ctx, (key) =>
    Object.hasOwn(members, key) ? Reflect.get(members, key) : undefined,
  ) as Ctx;
}

/** The context as the app made it. */
export function originalOf(ctx: Context | undefined): Context | undefined {
  return (ctx as { [ORIGINAL]?: Context } | undefined)?.[ORIGINAL] ?? ctx;
}

export const CONTEXT_RULE: OptionRule = [
  "an llm.Context, as from new llm.Context({ deps })",
  (value) => value instanceof Context,
];

/** The context type that a function declares at `Position`, or else one whose `deps` are unknown. */
export type ContextOf<Args extends readonly unknown[], Position extends number = 0> = [
  Args[Position],
] extends [never]
  ? Context
  : NonNullable<Args[Position]> extends Context<infer Deps>
    ? [NonNullable<Args[Position]>] extends [never]
      ? Context
      : Context<Deps>
    : Context;
