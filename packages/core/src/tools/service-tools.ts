import type { ServiceClass } from "../environment/host";
import { processEnvironment } from "../environment/process";
import { UsageError } from "../errors";
import type { Runnable } from "../execution/runnable";
import { type Member, membersOf } from "./declarations";
import type { AnyFunction } from "./function-tool";
import { RunnableTool, type Tool } from "./tool";

type Methods = Record<string, (...args: unknown[]) => unknown>;

type MethodName<Service> = {
  [Key in keyof Service & string]: Service[Key] extends AnyFunction ? Key : never;
}[keyof Service & string];

type ToolOf<Method> = Method extends (...args: never[]) => infer Result
  ? Tool<Awaited<Result>>
  : never;

/** All the `@tool` methods of a service. */
export function toolsOf(service: object): Tool[];
/** The named `@tool` methods of a class whose instance a host, such as a NestJS application, supplies. */
export function toolsOf<Service extends object, Names extends MethodName<Service>[]>(
  service: ServiceClass<Service>,
  ...methods: Names
): { [Position in keyof Names]: ToolOf<Service[Names[Position]]> };
/** The named `@tool` methods of a service, in that order, each with its result type. */
export function toolsOf<Service extends object, Names extends MethodName<Service>[]>(
  service: Service,
  ...methods: Names
): { [Position in keyof Names]: ToolOf<Service[Names[Position]]> };
export function toolsOf(service: object, ...methods: string[]): Tool[] {
  if (methods.length > 0 || typeof service === "function") return makeTools(service, methods);
  let tools = toolsByService.get(service);
  if (!tools) toolsByService.set(service, (tools = makeTools(service, methods)));
  return [...tools];
}

// A service is listed again for every call.
const toolsByService = new WeakMap<object, readonly Tool[]>();

function makeTools(service: object, methods: readonly string[]): Tool[] {
  const own = membersOf(service);
  // llm.toolsOf(Class, "method") can be written in a decorator, which may run before any host is installed.
  const isHosted =
    own.size === 0 && (methods.length > 0 || processEnvironment.hostFinders.size > 0);
  const members = isHosted ? instanceMembersOf(service) : own;
  const toTool = (member: Member): Tool =>
    new RunnableTool(isHosted ? hosted(service as ServiceClass, member) : bound(service, member));
  if (members.size === 0) throw noToolsError(service);
  if (methods.length === 0) return Array.from(members.values(), toTool);
  return methods.map((key) => {
    const member = members.get(key);
    if (member) return toTool(member);
    throw new UsageError(
      `${nameOf(service)}.${key} is not a tool. Decorate it with @tool, or name one of: ` +
        `${[...members.keys()].join(", ")}.`,
    );
  });
}

/** The tool behind `self.method`, if that is what `fn` is. */
export function toolOfMethod(self: object, fn: object): Tool | undefined {
  for (const member of membersOf(self).values()) {
    if ((self as Methods)[member.key] === fn) return new RunnableTool(bound(self, member));
  }
  return undefined;
}

/** Finds the schemas of a service's tools now, and not at their first use. Give a class to cover its instances too. */
export async function checkTools(service: object): Promise<void> {
  for (const members of [membersOf(service), instanceMembersOf(service)])
    for (const { definition } of members.values()) await definition().prepare();
}

function bound(service: object, member: Member): Runnable {
  return {
    self: service,
    member,
    subAgent: member.subAgent(),
    definition: member.definition,
    // Looked up each time, so that overrides, spies and other decorators' wrappers all apply.
    invoke: (args) => (service as Methods)[member.key]!(...args),
  };
}

function hosted(Class: ServiceClass, member: Member): Runnable {
  return {
    ...bound(Class, member),
    factoryIn(host) {
      const make = host?.factoryOf?.(Class);
      if (!make) throw noToolsError(Class);
      // The host may supply a subclass, with guards of its own, or a mock with no decorators.
      return () =>
        make().then((service) => bound(service, membersOf(service).get(member.key) ?? member));
    },
  };
}

export function instanceMembersOf(source: object): ReadonlyMap<string, Member> {
  const prototype = typeof source === "function" && (source.prototype as object | undefined);
  return prototype ? membersOf(Object.create(prototype) as object) : new Map();
}

function nameOf(service: object): string {
  return (typeof service === "function" ? service : service.constructor)?.name || "(anonymous)";
}

function noToolsError(source: object): UsageError {
  const name = nameOf(source);
  if (typeof source !== "function") {
    return new UsageError(
      `An instance of ${name} is listed as tools, but has no @tool methods. Decorate the methods ` +
        "that the model may call, or make a tool with llm.tool({ name, parameters, run }).",
    );
  }
  return new UsageError(
    instanceMembersOf(source).size > 0
      ? `The class ${name} is listed as tools. List an instance of it: new ${name}(). Under NestJS, make it a provider of the application that makes the call.`
      : `The function ${name} is listed as a tool, but is not one, or has lost its instance. For a ` +
          `method use llm.toolsOf(service, "${name}"), and for a free function llm.tool(${name}).`,
  );
}
