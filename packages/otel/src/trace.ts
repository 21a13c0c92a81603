import type { Attributes } from "@opentelemetry/api";
import { llm } from "toolscope";
import { checkOptions, optionRules, standIn } from "toolscope/integration";
import { Content } from "./content";
import { enclose } from "./enclose";
import { currentScope } from "./scope";
import { prefixed, safely, startSpan } from "./spans";

type AnyFunction = (...args: never[]) => unknown;

/** What `trace` takes. */
export interface TraceOptions {
  /** The span's name. Defaults to `Class.method`, or the function's name. */
  name?: string | undefined;
  /** Recorded as `toolscope.trace.tags`. */
  tags?: readonly string[] | undefined;
  /** Recorded as `toolscope.trace.metadata.<key>`. */
  metadata?: Attributes | undefined;
  /** Records the arguments, the result and the text of an error. Defaults to false. */
  recordContent?: boolean | undefined;
  /** Where each recorded text is cut. Defaults to 4,096 characters. */
  maxTextLength?: number | undefined;
}

/** What `trace({ … })` gives: a method decorator, standard or legacy. */
export interface TraceDecorator {
  (method: AnyFunction, context: ClassMethodDecoratorContext<never>): void;
  (target: object, key: string | symbol, descriptor: { value?: AnyFunction }): void;
}

/** Gives each call of a method a span. */
export function trace(method: AnyFunction, context: ClassMethodDecoratorContext<never>): void;
/** Gives each call of a method a span. */
export function trace(
  target: object,
  key: string | symbol,
  descriptor: { value?: AnyFunction },
): void;
/** The same function, with a span for each call. */
export function trace<Fn extends AnyFunction>(fn: Fn, options?: TraceOptions): Fn;
/** Gives each call of a method a span, with options. */
export function trace(options?: TraceOptions): TraceDecorator;
export function trace(...given: unknown[]): unknown {
  const [first = {}, second = {}] = given;
  if (typeof second === "string" || typeof second === "symbol" || isContext(second))
    return decorate(given, {});
  if (typeof first === "function") return wrapFunction(first as AnyFunction, checked(second));
  const options = checked(first);
  return (...target: unknown[]) => decorate(target, options);
}

function checked(options: unknown): TraceOptions {
  checkOptions("trace()", options, {
    name: optionRules.text,
    tags: optionRules.texts,
    metadata: optionRules.record,
    recordContent: optionRules.flag,
    maxTextLength: optionRules.wholeNumber(1),
  });
  return options as TraceOptions;
}

function isContext(value: unknown): value is DecoratorContext {
  return typeof value === "object" && value !== null && "kind" in value && "name" in value;
}

function decorate([first, second, third]: unknown[], options: TraceOptions): unknown {
  const descriptor = third as { value?: unknown } | undefined;
  const isStandard = isContext(second);
  const method = isStandard ? second.kind === "method" && first : descriptor?.value;
  const key = String(isStandard ? second.name : second);
  if (typeof method !== "function") {
    throw new llm.UsageError(
      `@trace is on ${second === undefined ? "something" : key}, which is not a method. For a function, write trace(fn, options).`,
    );
  }
  const wrapper = traced(method as AnyFunction, options, (self) => {
    const owner = typeof self === "function" ? self : (self as object | undefined)?.constructor;
    return owner?.name ? `${owner.name}.${key}` : key;
  });
  return isStandard ? wrapper : Object.assign(descriptor!, { value: wrapper });
}

function wrapFunction(fn: AnyFunction, options: TraceOptions): AnyFunction {
  // A call, a prompt and a tool each keep the function that they were made from.
  const made = fn as { prompt?: { fn?: AnyFunction }; fn?: AnyFunction };
  const source = made.prompt?.fn ?? made.fn ?? fn;
  const wrap = (each: AnyFunction): AnyFunction =>
    traced(each, options, () => source.name || "anonymous");
  // A call or a tool keeps its members, and those that send a request are traced too.
  const wrapper = Object.setPrototypeOf(wrap(fn), fn) as AnyFunction;
  for (const key of ["call", "stream"]) {
    const member: unknown = Object.getOwnPropertyDescriptor(fn, key)?.value;
    if (typeof member === "function") Reflect.set(wrapper, key, wrap(member as AnyFunction));
  }
  return wrapper;
}

function traced(
  fn: AnyFunction,
  { name, tags, metadata = {}, recordContent, maxTextLength }: TraceOptions,
  nameFor: (self: unknown) => string,
): AnyFunction {
  const content = recordContent ? new Content(maxTextLength) : undefined;
  const labels = {
    ...(tags && { "toolscope.trace.tags": [...tags] }),
    ...prefixed("toolscope.trace.metadata", metadata),
  };
  function wrapper(this: unknown, ...args: never[]): unknown {
    const functionName = nameFor(this);
    const attributes = { "code.function.name": functionName, ...labels };
    const scope = startSpan(name ?? functionName, { attributes }, currentScope());
    if (content && scope.span.isRecording())
      safely(() => scope.span.setAttribute("toolscope.trace.arguments", content.text(args)));
    return enclose(scope, () => Reflect.apply(fn, this, args), content);
  }

  return standIn(fn, wrapper);
}
