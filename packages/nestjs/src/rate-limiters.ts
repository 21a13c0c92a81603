// Route and global guards judge a request's tools too, but those that count requests must not count tools.
import { isDeepStrictEqual } from "node:util";
import type { CanActivate, ExecutionContext } from "@nestjs/common";
import { isRecord } from "toolscope/integration";
import { requestOf, WatchedContext } from "./execution-context";

/** For each request, what each global guard asked about its route. */
const routeChecks = new WeakMap<object, Map<CanActivate, WatchedContext>>();

/** Has a global guard note, on each route, whether it looks at the handler. */
export function watchGuard(guard: CanActivate): void {
  const canActivate = guard.canActivate.bind(guard);
  guard.canActivate = (context) => {
    const request = requestOf(context);
    if (!request || context instanceof WatchedContext) return canActivate(context);
    const watched = new WatchedContext(
      context,
      context.getArgs(),
      context.getClass(),
      context.getHandler(),
    );
    routeChecks.set(request, (routeChecks.get(request) ?? new Map()).set(guard, watched));
    return canActivate(watched);
  };
}

/**
 * Gives a test of whether a guard is sure to answer for a tool as it did for the route: it did not
 * look at the handler, and no guard has left it anything new on the request since.
 */
export function indifferenceTest(route: ExecutionContext): (guard: CanActivate) => boolean {
  const request = requestOf(route);
  const checks = request && routeChecks.get(request);
  const isBlind = (context: WatchedContext | undefined): boolean =>
    context?.sawHandler === false && !context.sawToolRequest;
  if (!checks || ![...checks.values()].some(isBlind)) return () => false;
  const before = fieldsOf(request);
  return (guard) => isBlind(checks.get(guard)) && isDeepStrictEqual(fieldsOf(request), before);
}

function fieldsOf(request: object): unknown[] {
  return Object.entries(request).map(([key, value]: [string, unknown]) => [
    key,
    isRecord(value) && (value.constructor ?? Object) === Object ? { ...value } : value,
  ]);
}

/** Whether it is the guard of `@nestjs/throttler`, or of a subclass. */
export function isThrottler(guard: object): boolean {
  const parent = Reflect.getPrototypeOf(guard);
  return parent !== null && (parent.constructor.name === "ThrottlerGuard" || isThrottler(parent));
}

/** Whether any of these has `@Throttle`, and so asks to be counted. */
export function hasOwnLimit(targets: readonly object[]): boolean {
  return targets
    .flatMap((target): unknown[] => Reflect.getMetadataKeys(target))
    .some((key) => typeof key === "string" && key.startsWith("THROTTLER:LIMIT"));
}
