import { LLMError } from "./base";
import { ERROR_CLASSES } from "./classes";

const CLASS_KEY = "~error";

/** An error as JSON text, with its class, message and fields. Its cause and stack are left out. */
export function serializeError(error: LLMError): string {
  return JSON.stringify(error, (_key, value: unknown) => {
    if (!(value instanceof Error)) return value;
    const fields = value instanceof LLMError ? Object.fromEntries(Object.entries(value)) : {};
    return { ...fields, message: value.message, [CLASS_KEY]: value.name };
  });
}

/** The error that `serializeError` was given, of the same class if that is one of Toolscope's. */
export function deserializeError(text: string): Error {
  return JSON.parse(text, (_key, value: Record<string, string> | null) => {
    if (typeof value?.[CLASS_KEY] !== "string") return value;
    const { [CLASS_KEY]: name, message, ...fields } = value;
    return errorNamed(name, message!, fields);
  }) as Error;
}

/** An error of the class that has this name, made without that class's constructor. */
export function errorNamed(name: string, message: string, fields: object): Error {
  const target = Object.hasOwn(ERROR_CLASSES, name) ? ERROR_CLASSES[name]! : Error;
  return Object.assign(Reflect.construct(Error, [message], target), fields, { name });
}
