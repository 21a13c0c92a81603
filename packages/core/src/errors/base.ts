import type { Response } from "../conversation/response";

/** The root of every error that Toolscope throws. */
export class LLMError extends Error {
  // Spelled out in each class, because minifiers rename constructors.
  override name = "LLMError";
  /** Where the error stopped a conversation: its last response, which has the finished outputs. */
  declare readonly response?: Response;
}

/** The program used the API in a way that cannot work. The message says what to change. */
export class UsageError extends LLMError {
  override name = "UsageError";
}

/** A tool's schema is missing, or its types cannot be expressed as JSON. */
export class SchemaError extends LLMError {
  override name = "SchemaError";
}

/** The message of anything that was thrown. */
export function messageOf(thrown: unknown): string {
  if (typeof thrown !== "object" || thrown === null) return String(thrown);
  return "message" in thrown && typeof thrown.message === "string"
    ? thrown.message
    : "a value with no message was thrown";
}

/** A saved response cannot be loaded. Nothing has run. */
export class RestoreError extends LLMError {
  override name = "RestoreError";
}

/** An image, audio or document could not be read, is too large, or is not of a supported type. */
export class MediaError extends LLMError {
  override name = "MediaError";
}
