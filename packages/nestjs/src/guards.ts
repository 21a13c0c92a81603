import type { CanActivate, Type } from "@nestjs/common";
import { isObservable, lastValueFrom } from "rxjs";
import { llm } from "toolscope";
import type { MethodRequest } from "toolscope/integration";
import type { Wrapper } from "./application";
import { executionContext } from "./execution-context";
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
  /** Whether a decorator has said anything of it that a global guard could read, such as `@Roles`. */
  readonly isMarked: boolean;
}

const policies = new WeakMap<object, Policy>();

/** Runs a tool's guards as Nest runs a route's: the global ones, then the class's, then the method's. */
export function runGuards(scope: Scope, request: MethodRequest): boolean | Promise<boolean> {
  const { Class, methods } = request;
  let policy = policies.get(methods);
  if (!policy) policies.set(methods, (policy = policyOf(Class, methods)));
  // The request has passed the global guards, and an unmarked tool gives them nothing new to judge.
  return !policy.isMarked || activate(scope, request, policy);
}

function policyOf(Class: object, methods: readonly object[]): Policy {
  const handler = Object.defineProperty((): void => undefined, "name", {
    value: (methods[0] as Function).name,
  });
  for (const method of methods) {
    for (const key of Reflect.getOwnMetadataKeys(method))
      Reflect.defineMetadata(key, Reflect.getOwnMetadata(key, method), handler);
  }
  const guards = [Class, ...methods].flatMap(
    (each) => (Reflect.getMetadata(GUARDS, each) ?? []) as Guard[],
  );
  const keys: unknown[] = [
    ...Reflect.getMetadataKeys(Class),
    ...Reflect.getOwnMetadataKeys(handler),
  ];
  return { handler, guards: [...new Set(guards)], isMarked: keys.some(isMark) };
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
): Promise<boolean> {
  const { application, incoming } = scope;
  const wrappers = application.wrappersOf(request.Class);
  const home = wrappers.find(({ instance }) => instance === request.self) ?? wrappers.at(-1);
  const all = [
    ...application.config.getGlobalGuards(),
    ...application.config
      .getGlobalRequestGuards()
      .map((wrapper) => scope.instanceOf<CanActivate>(wrapper)),
    ...guards.map((guard) =>
      typeof guard === "function" ? instantiate(scope, guard, home) : guard,
    ),
  ];
  const instances = await Promise.all(all.map(async (each) => each));
  if (instances.length > 0 && !incoming) {
    throw new llm.UsageError(
      `Tool "${request.toolCall.name}" has guards, and there is no request for them to judge. Make the call in a request, or inside ToolscopeService.run({ request }, …).`,
    );
  }
  for (const guard of instances) {
    const answer = await guard.canActivate(executionContext(incoming!, handler, request));
    if (!(isObservable(answer) ? await lastValueFrom(answer, { defaultValue: false }) : answer))
      return false;
  }
  return true;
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
