import { Context, CONTEXT_RULE } from "../environment/context";
import type { Middleware } from "../environment/middleware";
import { checkOptions, type OptionRule, optionRules, UsageError } from "../errors";
import { LIMIT_RULES, type LimitOptions } from "../execution/limits";
import type { Authorize, ToolRequest } from "../execution/policy";
import type { Offered } from "../execution/runnable";
import type { FormatSpec } from "../formats/format";
import type { ToolChoice, UserContent } from "../messages/message";
import { isRecord } from "../schema/json-schema";
import { OFFERED, type Toolkit, type Tools } from "../tools/toolkit";
import { REPLACED_BY } from "./keys";
import type { ModelLike } from "./model";
import { type Prices, PRICES_RULE } from "./money/prices";

/** Options of a request. Those of a run's first request hold for the whole run, except `toolChoice`. */
export interface SendOptions {
  /** Whether the model must call a tool, must not, or must call one in particular. */
  toolChoice?: ToolChoice | undefined;
  /** Stops the requests and tools. */
  signal?: AbortSignal | undefined;
  /** How long each request may take. Defaults to the provider's limit, which is 600,000. */
  timeoutMs?: number | undefined;
}

/** What one call can be given besides its content. */
export interface RequestOptions<Deps = unknown, Answer = unknown>
  extends SendOptions, LimitOptions {
  /** The shape of the answer, which `parse()` gives: a class, `llm.format<T>()` or a Standard Schema. */
  format?: FormatSpec<Answer> | null | undefined;
  /** What the model may call. Nothing is offered unless it is listed here. */
  tools?: Tools | undefined;
  /** Reaches tools that take an `llm.Context`, and never the model. */
  ctx?: Context<Deps> | undefined;
  /** Decides on every tool call of the conversation, before the tool's own `authorize`. */
  authorize?: Authorize<ToolRequest<Record<string, unknown>, Context<Deps>>> | undefined;
  /** Wraps the requests and tool calls of this call and of the responses that follow it. */
  middleware?: readonly Middleware[] | undefined;
  /** Writes a summary of the old runs that are left out of a long conversation. Without it, they are only left out. */
  summarizeWith?: ModelLike | undefined;
  /** Your own prices, which come before those of the price library. Sub-agents have them too. */
  prices?: Prices | undefined;
}

/** What `response.resume` takes besides its content. */
export interface ResumeOptions extends SendOptions, LimitOptions {
  /** Replaces the tools, from this request on. */
  tools?: Tools | undefined;
  /** Replaces the context, from this request on. */
  ctx?: Context | undefined;
  /** Moves the conversation to another `Model` or model id, at any provider. */
  model?: ModelLike | undefined;
}

export type ResumeArguments =
  | [content: UserContent, options?: ResumeOptions]
  | [ctx: Context, content: UserContent, options?: ResumeOptions];

export const SEND_RULES = {
  toolChoice: [
    '"auto", "none", "required" or { name }',
    (choice) => typeof choice === "string" || isRecord(choice),
  ] satisfies OptionRule,
  signal: optionRules.signal,
  timeoutMs: optionRules.duration,
};

/** The options that are code, which a saved response cannot hold. */
export const CODE_RULES = {
  // These two have their own errors, which name what could be listed.
  tools: optionRules.anything,
  format: optionRules.anything,
  ctx: CONTEXT_RULE,
  authorize: optionRules.function,
  middleware: optionRules.list,
};

/** The options besides the limits that a saved response holds. */
export const KEPT_RULES = {
  summarizeWith: [
    'a Model or a model id, such as "openai/gpt-5-mini"',
    (model) => {
      const id = isRecord(model) && REPLACED_BY in model ? model.modelId : model;
      return typeof id === "string" && /^[^/]+\/./.test(id);
    },
  ] satisfies OptionRule,
  prices: PRICES_RULE,
};

export const REQUEST_RULES = { ...CODE_RULES, ...SEND_RULES, ...LIMIT_RULES, ...KEPT_RULES };

const RESUME_RULES = {
  ...SEND_RULES,
  ...LIMIT_RULES,
  tools: CODE_RULES.tools,
  ctx: CONTEXT_RULE,
  model: optionRules.anything,
};

/** Python puts a context before the other arguments, and here it is an option. */
export function resumeArguments(args: ResumeArguments): [UserContent, ResumeOptions] {
  const [content, options = {}] =
    args[0] instanceof Context
      ? [args[1] as UserContent, { ...args[2], ctx: args[0] }]
      : (args as [UserContent, ResumeOptions?]);
  checkOptions("resume()", options, RESUME_RULES);
  return [content, options];
}

export function checkToolChoice(choice: ToolChoice, toolkit: Toolkit): ToolChoice {
  const offered = toolkit[OFFERED];
  if (
    choice === "auto" ||
    choice === "none" ||
    (choice === "required" && offered.size + toolkit.providerTools.length > 0)
  )
    return choice;
  if (typeof choice !== "string" && offered.has(choice.name)) return { name: choice.name };
  throw new UsageError(
    `toolChoice ${JSON.stringify(typeof choice === "string" ? choice : choice.name)} cannot be met. Give "auto", "none", ` +
      `"required" or { name }, with one of the offered tools: ${[...offered.keys()].join(", ") || "none"}.`,
  );
}

/** A model that ignores `toolChoice` does not get to run what it ruled out. */
export function allowedTools(toolkit: Toolkit, choice: ToolChoice | undefined): Offered {
  const offered = toolkit[OFFERED];
  if (choice === "none") return new Map();
  return typeof choice === "object"
    ? new Map([...offered].filter(([name]) => name === choice.name))
    : offered;
}
