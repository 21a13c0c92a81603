import {
  type Attributes,
  diag,
  INVALID_SPAN_CONTEXT,
  type Span,
  type SpanOptions,
  SpanStatusCode,
  trace,
} from "@opentelemetry/api";
import { LIBRARY, tracerProvider } from "./configure";
import type { Content } from "./content";
import type { Scope, Session } from "./scope";

/** Runs telemetry code, whose failure must not reach the application. */
export function safely<Result>(record: () => Result): Result | undefined {
  try {
    return record();
  } catch (error) {
    diag.error(`${LIBRARY} could not record telemetry.`, error);
    return undefined;
  }
}

/** A span, with the scope of what runs inside it. */
export interface OpenSpan extends Scope {
  readonly span: Span;
}

export function startSpan(name: string, options: SpanOptions, parent: Scope): OpenSpan {
  const { context, session } = parent;
  const attributes = { ...options.attributes, ...sessionAttributes(session) };
  const span = safely(() =>
    tracerProvider()
      .getTracer(LIBRARY)
      .startSpan(name, { ...options, attributes }, context),
  );
  return span
    ? { span, session, context: trace.setSpan(context, span) }
    : { ...parent, span: trace.wrapSpanContext(INVALID_SPAN_CONTEXT) };
}

/**
 * Ends a span, unless it has ended or is not sampled.
 * @param describe Adds the last attributes.
 * @param time From `performance.now()`. Defaults to now.
 */
export function endSpan(span: Span, describe?: () => void, time?: number): void {
  safely(() => {
    if (!span.isRecording()) return;
    if (describe) safely(describe);
    span.end(time);
  });
}

/** @param content Without it, only the error's type is recorded: its text may hold user data. */
export function markFailed(span: Span, thrown: unknown, content?: Content): void {
  const type = errorType(thrown);
  span.setAttribute("error.type", type).setStatus({ code: SpanStatusCode.ERROR });
  if (!content) return;
  const { message, stack } = Object(thrown) as Partial<Error>;
  span.addEvent("exception", {
    "exception.type": type,
    "exception.message": content.clip(typeof thrown === "string" ? thrown : (message ?? "")),
    ...(stack && { "exception.stacktrace": content.clip(stack) }),
  });
}

export function errorType(thrown: unknown): string {
  // Not instanceof, which misses the errors of another realm.
  const error = Object(thrown) as Partial<Error>;
  if (typeof error.name !== "string" || !("stack" in error)) return "_OTHER";
  return error.name === "Error" ? error.constructor.name : error.name;
}

export function sessionAttributes(session: Session | undefined): Attributes | undefined {
  return (
    session && { "session.id": session.id, ...prefixed("toolscope.session", session.attributes) }
  );
}

export function prefixed(prefix: string, attributes: Attributes): Attributes {
  return Object.fromEntries(
    Object.entries(attributes).map(([key, value]) => [`${prefix}.${key}`, value]),
  );
}
