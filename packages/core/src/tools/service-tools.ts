import { UsageError } from "../errors";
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
/** The named `@tool` methods of a service, in that order, each with its result type. */
export function toolsOf<Service extends object, Names extends MethodName<Service>[]>(
  service: Service,
  ...methods: Names
): { [Position in keyof Names]: ToolOf<Service[Names[Position]]> };
export function toolsOf(service: object, ...methods: string[]): Tool[] {
  const members = membersOf(service);
  if (members.size === 0) throw noToolsError(service);
  if (methods.length === 0) return Array.from(members.values(), (member) => bind(service, member));
  return methods.map((key) => {
    const member = members.get(key);
    if (member) return bind(service, member);
    throw new UsageError(
      `${nameOf(service)}.${key} is not a tool. Decorate it with @tool, or name one of: ` +
        `${[...members.keys()].join(", ")}.`,
    );
  });
}

/** The tool behind `self.method`, if that is what `fn` is. */
export function toolOfMethod(self: object, fn: object): Tool | undefined {
  for (const member of membersOf(self).values()) {
    if ((self as Methods)[member.key] === fn) return bind(self, member);
  }
  return undefined;
}

function bind(service: object, { key, definition }: Member): Tool {
  // Looked up on each run, so that overrides, spies and other decorators' wrappers all apply.
  return new RunnableTool({
    self: service,
    definition,
    invoke: (args) => (service as Methods)[key]!(...args),
  });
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
  const { prototype } = source as { prototype?: object };
  return new UsageError(
    prototype && membersOf(Object.create(prototype) as object).size > 0
      ? `The class ${name} is listed as tools. List an instance of it: new ${name}().`
      : `The function ${name} is listed as a tool, but is not one, or has lost its instance. For a ` +
          `method use llm.toolsOf(service, "${name}"), and for a free function llm.tool(${name}).`,
  );
}
