import "reflect-metadata/lite";
import type { Method, ServiceClass } from "../environment/host";
import { checkInjected, DECLARATIONS, describeMethod } from "../execution/nest-marks";
import type { SubAgent } from "../execution/runnable";
import type { Signature } from "../schema/signature";
import { Definition, shapeOf, type ToolOptions } from "./definition";
import { askCompiler, type CallSite, once, stampedSignature } from "./signatures";

// Standard decorators are not given their class. The metadata object is the only link to it, and
// tsc makes one only where this symbol exists.
(Symbol as { metadata?: symbol }).metadata ??= Symbol.for("Symbol.metadata");

/** What `@tool` records. It is keyed by class and member, so other decorators cannot lose it. */
export interface Declaration {
  readonly key: string;
  readonly isStatic: boolean;
  readonly options: ToolOptions;
  readonly site: CallSite;
  /** The method as written, and as `@tool` was given it. */
  readonly methods: readonly object[];
  /** Tells whether the method is a call too, given the classes of the service. */
  readonly subAgentIn: (lineage: readonly Class[]) => SubAgent | undefined;
}

/** @param holder The class or, under standard decorators, its metadata object. */
export function declareTool(holder: object, declaration: Declaration): void {
  Reflect.defineMetadata(DECLARATIONS, [...declarationsOn(holder), declaration], holder);
  // One of the class's own decorators may have listed its tools already.
  for (const level of [holder, (holder as Partial<Class>).prototype ?? holder])
    membersByLevel.delete(level);
}

function declarationsOn(holder: object): Declaration[] {
  return (Reflect.getOwnMetadata(DECLARATIONS, holder) as Declaration[] | undefined) ?? [];
}

/** One `@tool` method of a class. */
export interface Member {
  readonly key: string;
  readonly options: ToolOptions;
  readonly definition: () => Definition;
  readonly methods: Method["methods"];
  /** Asked late, since class decorators run last. */
  readonly described: () => Method;
  readonly subAgent: () => SubAgent | undefined;
}

export interface Class {
  readonly name: string;
  readonly prototype: object;
}

const membersByLevel = new WeakMap<object, ReadonlyMap<string, Member>>();

/** The `@tool` methods of an instance, or the static ones of a class; inherited ones first. */
export function membersOf(service: object): ReadonlyMap<string, Member> {
  const isStatic = typeof service === "function";
  const level = isStatic ? service : (Reflect.getPrototypeOf(service) ?? service);
  let members = membersByLevel.get(level);
  if (!members) membersByLevel.set(level, (members = findMembers(lineageOf(level), isStatic)));
  return members;
}

/** The classes along a prototype chain, the most derived first. */
export function lineageOf(start: object): Class[] {
  const lineage: Class[] = [];
  for (let level: object | null = start; level; level = Reflect.getPrototypeOf(level)) {
    const owner =
      typeof start === "function"
        ? level
        : Object.hasOwn(level, "constructor") && level.constructor;
    if (typeof owner === "function" && owner.prototype) lineage.push(owner);
  }
  return lineage;
}

/** Where decorators have left their records of a class: on it or, for standard ones, on its metadata object. */
export function holdersOf(owner: Class): object[] {
  const metadata = Object.hasOwn(owner, Symbol.metadata) && (owner as Function)[Symbol.metadata];
  return metadata ? [owner, metadata] : [owner];
}

function findMembers(lineage: readonly Class[], isStatic: boolean): Map<string, Member> {
  const members = new Map<string, Member>();
  for (const owner of lineage.toReversed()) {
    for (const declaration of holdersOf(owner).flatMap(declarationsOn)) {
      if (declaration.isStatic !== isStatic) continue;
      const { key } = declaration;
      // An override that repeats @tool must not shed its parent's guards by accident.
      const { authorize, write } = members.get(key)?.options ?? {};
      const options = {
        authorize,
        ...(!declaration.options.readOnly && { write }),
        ...declaration.options,
      };
      const Class = lineage[0] as ServiceClass;
      const methods = [
        ...new Set([
          ...(members.get(key)?.methods ?? []),
          ...declaration.methods,
          ...versionsOf(declaration, lineage),
        ]),
      ];
      members.set(key, {
        key,
        options,
        methods,
        subAgent: () => declaration.subAgentIn(lineage),
        definition: once(() => {
          const signature = signatureOf(declaration, owner, lineage);
          if (!isStatic) checkInjected(owner, key, signature.bindings);
          return new Definition(shapeOf(signature), options);
        }),
        described: once(() => describeMethod("tool", { key, Class, methods })),
      });
    }
  }
  return members;
}

/** The method as each class of the lineage has it, the most derived last. */
export function versionsOf(
  { key, isStatic }: { key: string | symbol; isStatic: boolean },
  lineage: readonly Class[],
): object[] {
  return lineage
    .toReversed()
    .flatMap(
      (each) =>
        (Object.getOwnPropertyDescriptor(isStatic ? each : each.prototype, key)?.value as
          object | undefined) ?? [],
    );
}

function signatureOf(
  { key, isStatic, site }: Declaration,
  holder: Class,
  lineage: readonly Class[],
): Signature {
  const member = isStatic ? `static ${key}` : key;
  const methodsOf = (each: Class): object => (isStatic ? each : each.prototype);
  // A standard class decorator that returns a subclass moves the metadata onto that subclass.
  const owner =
    lineage.slice(lineage.indexOf(holder)).find((each) => Object.hasOwn(methodsOf(each), key)) ??
    holder;
  // A generic class's tool is stamped on each subclass that fixes its type arguments.
  const heirs = lineage.slice(0, lineage.indexOf(owner));
  for (const each of [...heirs, owner]) {
    const stamped = stampedSignature(each, member);
    if (stamped) return stamped;
  }
  const parameterTypes = Reflect.getOwnMetadata("design:paramtypes", methodsOf(owner), key) as
    unknown[] | undefined;
  return askCompiler(site, { owner, member, heirs, parameterTypes });
}
