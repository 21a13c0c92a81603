import { isMeantForModel } from "../errors";
import { ClassView } from "./class-view";
import { Declared, type DeclaredFields } from "./declared";
import { whyNotData, whyNotEmpty } from "./json-loss";
import { isPlainObject } from "./json-schema";

/** A method by which one of Toolscope's own objects says what a model may see of it. */
export const MODEL_VIEW = Symbol.for("toolscope:model view");

/** Stands for a reference to an object that encloses it, such as a child's to its parent. */
const BACK_REFERENCE = "(circular)";
/** Objects that refer to each other can be reached by very many paths. */
const MAX_OBJECTS_IN_CYCLES = 100_000;

interface Written {
  readonly json: string;
  /** Whether the value was plain data, of which nothing was left out. */
  readonly isWhole: boolean;
}

type Fields = Record<string, unknown>;
/** Gives the class that an enclosing `@Type` names for an object. */
type Typing = ((member: Fields) => unknown) | undefined;

/** JSON text that keeps what JSON.stringify would lose. It throws where that cannot be done. */
export function toJson(value: unknown): string {
  return new Writer(false).write(value, Declared.ANY).json;
}

/** Like `toJson`, with only what is declared, as class-transformer would rename and mask it. */
export function resultJson(value: unknown, declared: Declared): Written {
  return new Writer(true).write(value, declared);
}

/** The text that stands for a value which is not sent as JSON, such as a string. */
export function modelViewOf(value: unknown): string | undefined {
  if (typeof value !== "object" || value === null)
    return typeof value === "string" ? value : undefined;
  // A returned error is as private as a thrown one.
  if (value instanceof Error) return isMeantForModel(value) ? value.message : "An error occurred.";
  return (value as { [MODEL_VIEW]?: () => string })[MODEL_VIEW]?.();
}

/** Makes one value ready for JSON.stringify. Plain data that needs no change is not copied. */
class Writer {
  /** The objects that enclose the current one, each followed by what it is declared as. */
  readonly #open: unknown[] = [];
  #objectsLeft = Infinity;

  /** @param serializes Whether `@Expose`, `@Transform` and `@Type` apply, besides `@Exclude`. */
  constructor(private readonly serializes: boolean) {}

  write(value: unknown, declared: Declared): Written {
    const ready = this.#item(value, declared, undefined);
    return { json: JSON.stringify(ready) ?? "null", isWhole: ready === value };
  }

  /** A value that cannot be left out as a field can, so that JSON would write null for it. */
  #item(value: unknown, declared: Declared, typing: Typing): unknown {
    if (!declared.isNothing && (typeof value === "function" || typeof value === "symbol"))
      refuse(`a ${typeof value}; return data`);
    return this.#value(value, declared, typing);
  }

  #value(value: unknown, declared: Declared, typing: Typing): unknown {
    if (declared.isNothing) return undefined;
    if (typeof value === "string") return value;
    if (typeof value === "number") return Number.isFinite(value) ? value : String(value);
    if (typeof value === "object") return value && this.#object(value as Fields, declared, typing);
    if (typeof value === "function") return undefined;
    return typeof value === "bigint" ? String(value) : value;
  }

  #object(value: Fields, declared: Declared, typing: Typing): unknown {
    const prototype = Reflect.getPrototypeOf(value);
    const hasToJson = typeof value.toJSON === "function";
    const isPlain = prototype === Object.prototype && !hasToJson;
    if (!isPlain && prototype !== Array.prototype) {
      const view = modelViewOf(value);
      if (view !== undefined) return view;
      if (value instanceof Date && Number.isNaN(value.getTime()))
        refuse("an invalid Date; return null for it");
      if (value instanceof String || value instanceof Number || value instanceof Boolean)
        return this.#value(value.valueOf(), declared, undefined);
    }
    const isList = Array.isArray(value) || (!isPlain && value instanceof Set);
    const fields = declared.isAny || isList ? undefined : declared.fieldsFor(value);

    const open = this.#open;
    const place = fields ?? declared;
    for (let index = 0; index < open.length; index += 2)
      if (open[index] === value && open[index + 1] === place) return this.#backReference(declared);
    if (--this.#objectsLeft < 0)
      refuse(
        "too many objects that refer to each other; declare a return type without the references back",
      );
    open.push(value, place);
    let written: unknown;
    if (hasToJson) written = this.#converted(value, declared, fields, typing);
    else if (isList) written = this.#list(value as unknown as Iterable<unknown>, declared, typing);
    else if (isPlain && !typing && (fields ? fields.masked.size === 0 : declared.isAny))
      written = this.#plain(value, fields);
    else if (value instanceof Map) written = this.#map(value, declared, fields, typing);
    else written = this.#instance(value, value, declared, fields, typing);
    open.pop();
    open.pop();
    return written;
  }

  /** With no type to bound it, a cycle is more likely a socket or a client than data. */
  #backReference(declared: Declared): string {
    if (declared.isAny) refuse("a cycle; declare the return type, or return plain data");
    this.#objectsLeft = Math.min(this.#objectsLeft, MAX_OBJECTS_IN_CYCLES);
    return BACK_REFERENCE;
  }

  #list(given: Iterable<unknown>, declared: Declared, typing: Typing): unknown[] {
    const list = Array.isArray(given) ? (given as unknown[]) : [...given];
    const { prefix, rest } = declared.itemsFor(list);
    let copy: unknown[] | undefined;
    for (let index = 0; index < list.length; index++) {
      const item = list[index];
      const written = this.#item(item, index < prefix.length ? prefix[index]! : rest, typing);
      if (written !== item) (copy ??= Array.from(list))[index] = written;
    }
    return copy ?? list;
  }

  /** @param fields Undefined where everything is declared. */
  #plain(value: Fields, fields: DeclaredFields | undefined): Fields {
    let copy: Fields | undefined;
    let isEmpty = true;
    for (const key in value) {
      const declared = fields ? fields.of(key) : Declared.ANY;
      const member = value[key];
      const written = declared && this.#value(member, declared, undefined);
      if (written !== member) {
        if (typeof member === "function") refuseIf(whyNotData(value));
        copy ??= fieldsBefore(value, key);
      }
      if (written === undefined) continue;
      isEmpty = false;
      if (copy) setField(copy, key, written);
    }
    if (isEmpty) refuseIf(whyNotEmpty(value, fields, () => false));
    return copy ?? value;
  }

  #map(
    map: Map<unknown, unknown>,
    declared: Declared,
    fields: DeclaredFields | undefined,
    typing: Typing,
  ): unknown {
    if (map.size === 0) return {};
    const [keys, values] = declared.isAny
      ? [declared, declared]
      : (fields?.entries ?? refuseUndeclared(declared));
    const pairs = [...map].map(([key, value]) => [
      this.#item(key, keys, undefined),
      this.#value(value, values, typing),
    ]);
    if (![...map.keys()].every((key) => typeof key === "string")) return pairs;
    // An object would move the keys that look like integers to the front.
    const order = [...map.keys()] as string[];
    return new Proxy(Object.fromEntries(pairs) as Fields, { ownKeys: () => order });
  }

  /** An object that has a `toJSON`. What that gives is held to the type and the class as well. */
  #converted(
    value: Fields,
    declared: Declared,
    fields: DeclaredFields | undefined,
    typing: Typing,
  ): unknown {
    const json = (value.toJSON as (key: string) => unknown)("");
    const inner = fields?.json ?? declared;
    if (typeof json !== "object" || json === null) return this.#value(json, inner, typing);
    if (Array.isArray(json)) return this.#list(Array.from(json), inner, typing);
    if (json !== value && !isPlainObject(json)) return this.#value(json, inner, typing);
    const innerFields =
      inner === declared ? fields : inner.isAny ? undefined : inner.fieldsFor(json);
    return this.#instance(value, json as Fields, inner, innerFields, typing, fields?.hidden);
  }

  /** @param source Where the fields are read: the object itself, or what its `toJSON` gave. */
  #instance(
    value: Fields,
    source: Fields,
    declared: Declared,
    fields: DeclaredFields | undefined,
    typing: Typing,
    hidden?: ReadonlySet<string>,
  ): Fields {
    refuseIf(whyNotData(source));
    if (!fields && !declared.isAny && Object.keys(source).length > 0) refuseUndeclared(declared);
    const views = viewsOf(value, typing);
    const isOwn = source === value;
    const declaredAs = (property: string, key = property): Declared | undefined => {
      if (hidden?.has(property) || !views.every((view) => view.shows(property))) return undefined;
      return fields ? (fields.of(property) ?? fields.of(key)) : declared;
    };

    const serializers = this.serializes ? views : [];
    const exposed = isOwn ? serializers.flatMap((view) => view.exposed) : [];
    const inherited = isOwn
      ? (fields?.readable.filter((key) => !Object.hasOwn(source, key) && key in source) ?? [])
      : [];
    const copy: Fields = {};
    let isEmpty = true;
    for (const key of exposed.length + inherited.length > 0
      ? new Set([...Object.keys(source), ...exposed, ...inherited])
      : Object.keys(source)) {
      const property = isOwn ? key : (views[0]?.propertyOf(key) ?? key);
      const allowed = declaredAs(property, key);
      if (!allowed) continue;
      let member = source[key];
      if (typeof member === "function" && exposed.includes(key)) member = member.call(value);
      if (views.length === 0 && fields?.masked.has(property) && member != null)
        refuse(
          `"${property}", which has a @Transform, in an object that is not of its class; return an instance, or give a transform that is only for input { toClassOnly: true }`,
        );
      const masked = firstOf(serializers, (view) => view.transform(value, property));
      const written = this.#value(
        masked ? masked.value : member,
        // Where a @Transform makes an object out of a scalar field, the field's type says nothing of it, so all of it is sent.
        masked && !allowed.hasObjects && !allowed.unread && masked.value !== member
          ? Declared.ANY
          : allowed,
        firstOf(serializers, (view) => view.typeOf(value, property)),
      );
      if (written === undefined) continue;
      isEmpty = false;
      setField(copy, isOwn ? (serializers[0]?.keyOf(key) ?? key) : key, written);
    }
    if (isEmpty && this.serializes)
      refuseIf(
        whyNotEmpty(
          source,
          fields,
          (property) => !exposed.includes(property) && declaredAs(property) !== undefined,
        ),
      );
    return copy;
  }
}

/** The views of an object's own class and of the one that `@Type` names. Both have to show a field. */
function viewsOf(value: Fields, typing: Typing): ClassView[] {
  const own = isPlainObject(value) ? undefined : Reflect.getPrototypeOf(value)!.constructor;
  const named = typing?.(value);
  // The masks of the first class in the list win. A subclass goes first, since it has its parent's masks too.
  const isHeir = typeof named === "function" && value instanceof named;
  return [...new Set(isHeir ? [own, named] : [named, own])].flatMap(
    (Class) => ClassView.of(Class) ?? [],
  );
}

function firstOf<Found>(
  views: readonly ClassView[],
  find: (view: ClassView) => Found | undefined,
): Found | undefined {
  return views.reduce<Found | undefined>((found, view) => found ?? find(view), undefined);
}

function fieldsBefore(value: Fields, end: string): Fields {
  const copy: Fields = {};
  for (const key in value) {
    if (key === end) break;
    setField(copy, key, value[key]);
  }
  return copy;
}

function setField(object: Fields, key: string, value: unknown): void {
  if (key === "__proto__") Object.defineProperty(object, key, { value, enumerable: true });
  else object[key] = value;
}

function refuse(what: string): never {
  throw new TypeError(`It holds ${what}.`);
}

function refuseIf(what: string | undefined): void {
  if (what !== undefined) refuse(what);
}

function refuseUndeclared({ unread }: Declared): never {
  refuse(`an object where ${unread ?? "its return type declares none; correct the type"}`);
}
