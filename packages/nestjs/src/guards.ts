import type { CanActivate, Type } from "@nestjs/common";
import { GUARDS_METADATA } from "@nestjs/common/constants.js";
import { isObservable, lastValueFrom } from "rxjs";
import { llm } from "toolscope";
import type { Method, MethodRequest } from "toolscope/integration";
import type { Wrapper } from "./application";
import { refusalBy } from "./exceptions";
import { contextFor, noRequest } from "./execution-context";
import { parametersOf } from "./parameters";
import { hasOwnLimit, indifferenceTest, isThrottler } from "./rate-limiters";
import { ambientScopes } from "./requests";
import { watchRouteInput } from "./route-input";
import type { Scope } from "./scope";

type Guard = CanActivate | Type<CanActivate>;

/** A tool or call that is about to run. */
type Subject = (Method & { readonly self: unknown }) | MethodRequest;

export function authorizeTool(scope: Scope, request: MethodRequest): boolean | Promise<boolean> {
  // The request has passed the global guards and the route's, and an unmarked tool gives them nothing new to judge.
  // A decorated parameter may read what they leave on the request, which they need not have done for a public route.
  const { isMarked, Class, key } = request;
  if (!isMarked && !(scope.incoming && parametersOf(Class, key).length > 0)) return true;
  return runGuards(scope, request).then(() => true);
}

export async function authorizeCall(scope: Scope, self: object, method: Method): Promise<void> {
  const route = ambientScopes.getStore();
  // Where the call is the route's own handler, Nest has just run its guards.
  if (route?.isEntered === false && method.methods.includes(route.incoming?.getHandler() ?? {}))
    route.isEntered = true;
  else await runGuards(scope, { ...method, self });
}

/** Runs the global guards, then the route's, then those of the method and its class. It rejects if one refuses. */
async function runGuards(scope: Scope, subject: Subject): Promise<void> {
  const { Class, key, methods } = subject;
  if (!scope.incoming) throw noRequest(`${Class.name}.${String(key)} has guards or route metadata`);
  const own = new Set(guardsOf([Class, ...methods]));
  // As for a route, an answer holds while the request lasts.
  const earlier = scope.isOpen ? scope.cleared.get(methods) : undefined;
  if (!earlier || !(await earlier)) {
    const passing = runOuterGuards(scope, subject, own);
    scope.cleared.set(
      methods,
      passing.catch(() => false),
    );
    await passing;
  }
  for (const guard of own)
    await askOwn(await instanceOf(scope, guard, Class, subject), scope, subject);
}

/** Also rejects if the guard has judged the route's input in the place of the tool's argument. */
async function askOwn(guard: CanActivate, scope: Scope, subject: Subject): Promise<void> {
  let mistaken: string | undefined;
  const request = watchRouteInput(
    scope.incoming!.getArgByIndex(0),
    "args" in subject ? subject.args : undefined,
    (input) => (mistaken ??= input),
  );
  if ((await ask(guard, scope, subject, request)) || mistaken === undefined) return;
  throw new llm.UsageError(
    `${guard.constructor.name} checked the route's ${mistaken}, but ${subject.Class.name}.${String(subject.key)} is given another value of that name. Check toolRequestOf(context).args or, if the two are unrelated, rename the parameter.`,
  );
}

/** Resolves with whether their answers hold for later calls of the method too. */
async function runOuterGuards(
  scope: Scope,
  subject: Subject,
  own: ReadonlySet<Guard>,
): Promise<boolean> {
  const route = scope.incoming!;
  const { config, rateLimiters } = scope.application;
  const controller = route.getClass();
  const ofRoute = new Set(controller ? guardsOf([controller, route.getHandler()]) : []);
  const guards = [
    ...config.getGlobalGuards(),
    ...(await Promise.all([
      ...config.getGlobalRequestGuards().map((wrapper) => scope.instanceOf<CanActivate>(wrapper)),
      ...[...ofRoute]
        .filter((guard) => !own.has(guard))
        .map((guard) => instanceOf(scope, guard, controller, subject)),
    ])),
  ];
  const isIndifferent = scope.isOpen ? indifferenceTest(route) : undefined;
  const isThrottled = hasOwnLimit([subject.Class, ...subject.methods]);
  let sawArguments = false;
  for (const guard of guards) {
    if (rateLimiters.includes(guard.constructor as Type)) continue;
    if ((isThrottler(guard) && !isThrottled) || isIndifferent?.(guard)) continue;
    if (await ask(guard, scope, subject)) sawArguments = true;
  }
  return !sawArguments && !isThrottled;
}

/** Rejects if the guard refuses, and otherwise resolves with whether it read the tool call. */
async function ask(
  guard: CanActivate,
  scope: Scope,
  subject: Subject,
  request?: unknown,
): Promise<boolean> {
  const context = contextFor(scope.incoming!, subject, request);
  const answer = await guard.canActivate(context);
  if (isObservable(answer) ? await lastValueFrom(answer, { defaultValue: false }) : answer)
    return context.sawToolRequest;
  throw refusalBy(guard);
}

function guardsOf(targets: readonly object[]): Guard[] {
  return targets.flatMap((each) => (Reflect.getMetadata(GUARDS_METADATA, each) ?? []) as Guard[]);
}

/** Nest has made the guards that it saw when it scanned the module of `Class`. Any other is made now. */
async function instanceOf(
  scope: Scope,
  guard: Guard,
  Class: unknown,
  { self }: Subject,
): Promise<CanActivate> {
  if (typeof guard !== "function") return guard;
  const wrappers: readonly Wrapper[] = scope.application.wrappersOf(Class);
  const home = wrappers.find(({ instance }) => instance === self) ?? wrappers.at(-1);
  const wrapper = home?.host?.injectables.get(guard);
  return wrapper
    ? scope.instanceOf(wrapper)
    : scope.moduleRefOf(home).create(guard, scope.contextId);
}
