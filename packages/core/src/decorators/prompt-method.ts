import "reflect-metadata/lite";
import { type Invocation, invoke } from "../calls/invoke";
import type { PendingResponse } from "../calls/lazy-response";
import type { Content } from "../messages/message";
import { methodTarget } from "./method-target";

/** A free prompt function. It can return plain content, since its type is not fixed by a class. */
export type PromptFunction<Args extends unknown[]> = (
  ...args: Args
) => Content | Promise<Content> | PendingResponse;

/** Replaces a method with one that sends what the original returns. */
export function wrapPromptMethod(
  decorator: string,
  decoratorArguments: unknown[],
  describe: (args: unknown[]) => Pick<Invocation, "model" | "options" | "args">,
): unknown {
  const target = methodTarget(decorator, decoratorArguments);
  const { method, key, isWrapped } = target;
  const wrappedMethod = isWrapped ? String(key) : undefined;

  function wrapper(this: object | undefined, ...args: never[]): PendingResponse {
    return invoke({
      ...describe(args),
      self: this,
      wrappedMethod,
      body: () => method.apply(this, args),
    });
  }

  // Frameworks such as NestJS keep routes and roles on the function itself.
  for (const entry of Reflect.getOwnMetadataKeys(method)) {
    Reflect.defineMetadata(entry, Reflect.getOwnMetadata(entry, method), wrapper);
  }
  Object.defineProperties(wrapper, {
    name: { value: method.name },
    length: { value: method.length },
  });
  return target.replaceWith(wrapper);
}
