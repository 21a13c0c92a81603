import "reflect-metadata/lite";
import { Definition, shapeOf, type ToolOptions } from "./definition";
import { askCompiler, type CallSite, stampedSignature } from "./signatures";

// Standard decorators are not given their class. The metadata object is the only link to it, and
// tsc makes one only where this symbol exists.
(Symbol as { metadata?: symbol }).metadata ??= Symbol.for("Symbol.metadata");

const DECLARATIONS = Symbol("toolscope tools");

/** What `@tool` records. It is keyed by class and member, so other decorators cannot lose it. */
export interface Declaration {
  readonly key: string;
  readonly isStatic: boolean;
  readonly options: ToolOptions;
  readonly site: CallSite;
}

/** @param holder The class or, under standard decorators, its metadata object. */
export function declareTool(holder: object, declaration: Declaration): void {
  Reflect.defineMetadata(DECLARATIONS, [...declarationsOn(holder), declaration], holder);
}

function declarationsOn(holder: object): Declaration[] {
  return (Reflect.getOwnMetadata(DECLARATIONS, holder) as Declaration[] | undefined) ?? [];
}

/** One `@tool` method of a class. */
export interface Member {
  readonly key: string;
  readonly definition: () => Definition;
}

const membersByLevel = new WeakMap<object, ReadonlyMap<string, Member>>();
const NO_MEMBERS: ReadonlyMap<string, Member> = new Map();

/** The `@tool` methods of an instance, or the static ones of a class; inherited ones first. */
export function membersOf(service: object): ReadonlyMap<string, Member> {
  return membersAt(typeof service === "function" ? service : Reflect.getPrototypeOf(service));
}

/** @param level A prototype, or a class for its static methods. */
function membersAt(level: object | null): ReadonlyMap<string, Member> {
  if (level === null) return NO_MEMBERS;
  let members = membersByLevel.get(level);
  if (!members) {
    const all = new Map(membersAt(Reflect.getPrototypeOf(level)));
    for (const member of ownMembers(level)) all.set(member.key, member);
    membersByLevel.set(level, (members = all));
  }
  return members;
}

function ownMembers(level: object): Member[] {
  const isStatic = typeof level === "function";
  if (!isStatic && !Object.hasOwn(level, "constructor")) return [];
  const owner = isStatic ? level : level.constructor;
  const metadata = Object.hasOwn(owner, Symbol.metadata) ? owner[Symbol.metadata] : null;
  const standard = metadata ? declarationsOn(metadata) : [];

  return [...declarationsOn(owner), ...standard]
    .filter((declaration) => declaration.isStatic === isStatic)
    .map(({ key, options, site }) => {
      const member = isStatic ? `static ${key}` : key;
      let definition: Definition | undefined;
      const define = (): Definition => {
        const declaring = declaringClass(owner, key, isStatic);
        const signature =
          stampedSignature(declaring, member) ?? askCompiler(site, declaring.name, member);
        return new Definition(shapeOf(signature), options);
      };
      return { key, definition: () => (definition ??= define()) };
    });
}

interface Class {
  readonly name: string;
  readonly prototype?: object;
}

/** A standard class decorator that returns a subclass moves the metadata onto that subclass. */
function declaringClass(owner: Class, key: string, isStatic: boolean): Class {
  const parent = Reflect.getPrototypeOf(owner) as Class;
  const declares = Object.hasOwn(isStatic ? owner : (owner.prototype ?? {}), key);
  return declares || !parent.prototype ? owner : declaringClass(parent, key, isStatic);
}
