// Values whose content JSON would lose without a word.
import type { DeclaredFields } from "./declared";
import { isObservable } from "./observable";

/** Why an object stands for work or for content that its fields do not show, if it does. */
export function whyNotData(value: object): string | undefined {
  const { then, next } = value as Record<string, unknown>;
  if (typeof then === "function") return "a promise; await that first";
  if (isObservable(value)) return "an Observable; await its value first, as with lastValueFrom";
  if (typeof next === "function" || Symbol.asyncIterator in value)
    return "an iterator or a stream; collect that into an array";
  const kind = Object.prototype.toString.call(value).slice(8, -1);
  return kind !== "Object" && Object.keys(value).length === 0
    ? `a ${kind}, which JSON would leave empty; return its content`
    : undefined;
}

/**
 * Why an object of which nothing is left to send is not in fact empty, if it is not.
 * @param isShown Whether the type and the class would let a property be sent.
 */
export function whyNotEmpty(
  value: object,
  fields: DeclaredFields | undefined,
  isShown: (property: string) => boolean,
): string | undefined {
  const ownKeys = Object.keys(value);
  const inherited = inheritedMembers(value);
  const hasGetters = inherited.some(([key, member]) => "get" in member && isShown(key));
  // An object that has methods but no fields keeps its state in #private fields, which JSON cannot see.
  const isSealed = inherited.length > 0 && ownKeys.length === 0 && !fields?.members.size;
  if (hasGetters || isSealed)
    return `a ${value.constructor.name}, whose getters and private fields JSON would leave out; give it a toJSON, or @Expose its getters`;
  const required = [...(fields?.required ?? [])];
  if (ownKeys.length === 0 && required.some((key) => Object.hasOwn(value, key)))
    return "an object whose fields are not enumerable; return plain data";
  return ownKeys.length > 0 && required.length > 0 && !required.some((key) => ownKeys.includes(key))
    ? `an object with none of the fields that its type declares (${required.slice(0, 5).join(", ")}); correct the return type`
    : undefined;
}

function inheritedMembers(value: object): [string, PropertyDescriptor][] {
  const prototype = Reflect.getPrototypeOf(value);
  if (!prototype || !Reflect.getPrototypeOf(prototype)) return [];
  const own = Object.entries(Object.getOwnPropertyDescriptors(prototype));
  return [...own.filter(([key]) => key !== "constructor"), ...inheritedMembers(prototype)];
}
