import { UsageError } from "../errors";
import type { AnyFunction } from "../tools/function-tool";

/**
 * The arguments of a method decorator, standard or legacy. Only a union of tuples lets TypeScript
 * infer `This` in both modes.
 */
export type DecoratorArguments<This, Method> =
  | [method: Method, context: ClassMethodDecoratorContext<This>]
  | [target: This, key: string | symbol, descriptor: { value?: Method }];

/** A decorated method, whichever decorator mode applied it. */
export interface MethodTarget {
  readonly key: string | symbol;
  readonly isStatic: boolean;
  readonly isPrivate: boolean;
  readonly method: AnyFunction;
  /** The method before any decorator replaced it, where that can be told. */
  readonly original: AnyFunction;
  /** The class or, under standard decorators, its metadata object. */
  readonly holder: object | undefined;
  /** What the decorator must return for `replacement` to take the method's place. */
  replaceWith(replacement: AnyFunction): unknown;
}

export function isDecoratorCall([, second]: readonly unknown[]): boolean {
  return typeof second === "string" || typeof second === "symbol" || isContext(second);
}

function isContext(value: unknown): value is DecoratorContext {
  return typeof value === "object" && value !== null && "kind" in value && "name" in value;
}

export function methodTarget(
  decorator: string,
  [first, second, third]: readonly unknown[],
): MethodTarget {
  const descriptor = third as PropertyDescriptor | undefined;
  if (isContext(second) && second.kind === "method") {
    return {
      key: second.name,
      isStatic: second.static,
      isPrivate: second.private,
      method: first as AnyFunction,
      original: first as AnyFunction,
      holder: second.metadata,
      replaceWith: (replacement) => replacement,
    };
  }
  if (typeof descriptor?.value === "function") {
    const isStatic = typeof first === "function";
    const original = (Reflect.get(first as object, second as string) ??
      descriptor.value) as AnyFunction;
    return {
      key: second as string | symbol,
      isStatic,
      isPrivate: false,
      method: descriptor.value as AnyFunction,
      original,
      holder: isStatic ? first : (first as object).constructor,
      replaceWith: (value) => Object.assign(descriptor, { value }),
    };
  }
  if (second === undefined) {
    throw new UsageError(
      `${decorator} works on methods. For a free function, pass it in the same call: llm.${decorator.slice(1)}(${/tool|retry/.test(decorator) ? "fn, options" : "…, fn"}).`,
    );
  }
  const name = isContext(second) ? second.name : (second as string);
  throw new UsageError(
    `${decorator} is on ${String(name)}, which is not a method. Write it as a method: name(…) { … }.`,
  );
}
