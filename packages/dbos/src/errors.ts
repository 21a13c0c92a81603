// DBOS gives a recorded error back as a plain one, so `instanceof` would take another branch on a replay.
import { llm } from "toolscope";

const CLASS_KEY = "~error";

export function saveError(error: llm.LLMError): string {
  return JSON.stringify(error, (_key, value: unknown) => {
    if (!(value instanceof Error)) return value;
    const fields = value instanceof llm.LLMError ? Object.fromEntries(Object.entries(value)) : {};
    return { ...fields, message: value.message, [CLASS_KEY]: value.name };
  });
}

export function loadError(text: string): Error {
  return JSON.parse(text, (_key, value: Record<string, unknown> | null) => {
    if (typeof value?.[CLASS_KEY] !== "string") return value;
    const {
      [CLASS_KEY]: name,
      message,
      ...fields
    } = value as Record<typeof CLASS_KEY | "message", string>;
    const { prototype } =
      (llm as unknown as Partial<Record<string, { prototype?: object }>>)[name] ?? {};
    const error = Object.assign(new Error(message), fields, { name });
    return prototype instanceof Error ? (Object.setPrototypeOf(error, prototype) as Error) : error;
  }) as Error;
}
