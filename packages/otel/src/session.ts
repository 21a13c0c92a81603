import { randomUUID } from "node:crypto";
import type { Attributes } from "@opentelemetry/api";
import { llm } from "toolscope";
import { checkOptions, isPendingResponse, optionRules } from "toolscope/integration";
import { sentThrough } from "./pending";
import { currentScope, type Session, within } from "./scope";

/** What `session` takes. */
export interface SessionOptions {
  /** Defaults to a random UUID. */
  id?: string | undefined;
  /** Recorded on each span, as `toolscope.session.<key>`. */
  attributes?: Attributes | undefined;
}

/** Runs `fn`, and marks the spans of all that it starts with a session. No other task is affected. */
export function session<Result>(options: SessionOptions, fn: (session: Session) => Result): Result {
  if (typeof fn !== "function")
    throw new llm.UsageError("session() needs a function to run. Write session({ id }, () => …).");
  checkOptions("session()", options, { id: optionRules.text, attributes: optionRules.record });
  const { id = randomUUID(), attributes } = options;
  const opened = Object.freeze({ id, attributes: Object.freeze({ ...attributes }) });
  const scope = { ...currentScope(), session: opened };
  const result = within(scope, () => fn(opened));
  return isPendingResponse(result)
    ? (sentThrough(result, (send) => within(scope, send)) as Result)
    : result;
}

/** The nearest session around this task, or null. */
export function currentSession(): Session | null {
  return currentScope().session ?? null;
}
