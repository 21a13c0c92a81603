// Reading a request's JSON, in which any field can be missing or of the wrong type.
import { isRecord } from "toolscope/integration";
import { badRequest } from "../errors";

export type Fields = Record<string, unknown>;

export function listOfObjects(value: unknown, subject: string): Fields[] {
  if (Array.isArray(value) && value.every(isRecord)) return value;
  throw badRequest(`${subject} is missing or invalid. Give a list of objects.`);
}

export function text(value: unknown, subject: string): string {
  if (typeof value === "string") return value;
  throw badRequest(`${subject} is missing or invalid. Give a string.`);
}

export function optionalText(value: unknown, subject: string): string | undefined {
  return value == null ? undefined : text(value, subject);
}

/** The value of JSON text, or else the text itself. */
export function parsedOrText(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return json;
  }
}
