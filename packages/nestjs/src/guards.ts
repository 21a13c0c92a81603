import { type CanActivate, ForbiddenException, type Type } from "@nestjs/common";
import { isObservable, lastValueFrom } from "rxjs";

import { type MethodRequest, standIn } from "toolscope/integration";
import type { Wrapper } from "./application";
import { executionContext, noRequest } from "./execution-context";
import type { Scope } from "./scope";

const GUARDS = "__guards__";
// What the compiler and Nest's injector put on every class.
const INJECTION_KEY =
  /^(design:|self:|optional:|scope:options$|__injectable__$|__entryProvider__$)/;

type Guard = CanActivate | Type<CanActivate>;

interface Policy {
  /** Has the metadata of each version of the method, which a wrapping decorator may have dropped. */
  readonly handler: () => void;
  readonly guards: readonly Guard[];
  /** Whether a decorator has said anything of it that a guard could read, such as `@Roles`. */
  readonly isMarked: boolean;
}

const policies = new WeakMap<object, Policy>();

/** Runs the global guards, then the running route's, then those of the tool's class and method. */
export function runGuards(scope: Scope, request: MethodRequest): boolean | Promise<boolean> {
  const { Class, methods } = request;
  let policy = policies.get(methods);
  if (!policy) policies.set(methods, (policy = policyOf(Class, methods)));
  // The request has passed the first two, and an unmarked tool gives them nothing new to judge.
  return !policy.isMarked || activate(scope, request, policy);
}

function policyOf(Class: object, methods: readonly object[]): Policy {
  const versions = methods as readonly (() => void)[];
  const handler = (): void => undefined;
  for (const method of versions) standIn(method, handler);
  // A wrapper's own name says nothing.
  Object.defineProperty(handler, "name", { value: versions[0]!.name });

  const keys: unknown[] = [
    ...Reflect.getMetadataKeys(Class),
    ...Reflect.getOwnMetadataKeys(handler),
  ];
  return { handler, guards: guardsOf([Class, ...methods]), isMarked: keys.some(isMark) };
}

function isMark(key: unknown): boolean {
  return typeof key === "symbol"
    ? key.description !== "toolscope tools"
    : !INJECTION_KEY.test(String(key));
}

async function activate(
  scope: Scope,
  request: MethodRequest,
  { handler, guards }: Policy,
): Promise<true> {
  const { application, incoming } = scope;
  const { config } = application;
  const homeOf = (Class: unknown): Wrapper | undefined => {
    const wrappers = application.wrappersOf(Class);
    return wrappers.find(({ instance }) => instance === request.self) ?? wrappers.at(-1);
  };
  const controller = incoming?.getClass();
  const homes = new Map<Guard, unknown>([
    ...(controller ? guardsOf([controller, incoming!.getHandler()]) : []).map(
      (guard) => [guard, controller] as const,
    ),
    ...guards.map((guard) => [guard, request.Class] as const),
  ]);
  const [globals, perRequest] = [config.getGlobalGuards(), config.getGlobalRequestGuards()];
  if (!incoming && homes.size + globals.length + perRequest.length > 0)
    throw noRequest(`Tool "${request.toolCall.name}" has guards`);

  const instances = [
    ...globals,
    ...(await Promise.all([
      ...perRequest.map((wrapper) => scope.instanceOf<CanActivate>(wrapper)),
      ...Array.from(homes, async ([guard, Class]) =>
        typeof guard === "function" ? instantiate(scope, guard, homeOf(Class)) : guard,
      ),
    ])),
  ];
  for (const guard of instances) {
    const answer = await guard.canActivate(executionContext(incoming!, handler, request));
    if (!(isObservable(answer) ? await lastValueFrom(answer, { defaultValue: false }) : answer))
      throw new ForbiddenException(`${guard.constructor.name} refused the call.`);
  }
  return true;
}

function guardsOf(targets: readonly object[]): Guard[] {
  return targets.flatMap((each) => (Reflect.getMetadata(GUARDS, each) ?? []) as Guard[]);
}

/** Nest has made the guards that it saw when it scanned the tool's module. Any other is made now. */
function instantiate(
  scope: Scope,
  Guard: Type<CanActivate>,
  home: Wrapper | undefined,
): Promise<CanActivate> {
  const wrapper = home?.host?.injectables.get(Guard);
  return wrapper
    ? scope.instanceOf(wrapper)
    : scope.moduleRefOf(home).create(Guard, scope.contextId);
}
