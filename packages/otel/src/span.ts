import { type Attributes, type Span as ApiSpan, SpanStatusCode } from "@opentelemetry/api";
import { llm } from "toolscope";
import { enclose } from "./enclose";
import { currentScope } from "./scope";
import { safely, startSpan } from "./spans";

/** The span that `span` gives to its function. All that it is given is recorded. */
export interface Span {
  /** All zeros where no SDK is set up. */
  readonly spanId: string;
  /** All zeros where no SDK is set up. */
  readonly traceId: string;
  /** Adds attributes. */
  set(this: void, attributes: Attributes): void;
  /** Adds an event. */
  event(this: void, name: string, attributes?: Attributes): void;
  /** Adds a `log` event with this `level`. */
  readonly debug: Log;
  /** Adds a `log` event with this `level`. */
  readonly info: Log;
  /** Adds a `log` event with this `level`. */
  readonly warning: Log;
  /** Adds a `log` event with this `level`, and marks the span as failed. */
  readonly error: Log;
  /** Adds a `log` event with this `level`, and marks the span as failed. */
  readonly critical: Log;
}

type Log = (message: string, attributes?: Attributes) => void;

type Body<Result> = (span: Span) => Result;

/** Runs `fn` in a new span, which ends when `fn` returns or its promise settles. */
export function span<Result>(name: string, fn: Body<Result>): Result;
/** Runs `fn` in a new span that starts with these attributes. */
export function span<Result>(name: string, attributes: Attributes, fn: Body<Result>): Result;
export function span(
  name: string,
  second: Attributes | Body<unknown>,
  third?: Body<unknown>,
): unknown {
  const [attributes, fn] = typeof second === "function" ? [{}, second] : [second, third];
  if (typeof name !== "string" || typeof fn !== "function") {
    throw new llm.UsageError(
      'span() needs a name and a function to run. Write span("name", (span) => …).',
    );
  }
  const scope = startSpan(name, { attributes }, currentScope());
  return enclose(scope, () => fn(handleOf(scope.span)));
}

function handleOf(own: ApiSpan): Span {
  const event: Span["event"] = (name, attributes) =>
    void safely(() => own.addEvent(name, attributes));
  const log =
    (level: string, isFailure = false): Log =>
    (message, attributes) => {
      event("log", { ...attributes, level, message });
      if (isFailure) safely(() => own.setStatus({ code: SpanStatusCode.ERROR }));
    };
  const { spanId, traceId } = own.spanContext();
  return {
    spanId,
    traceId,
    set: (attributes) => void safely(() => own.setAttributes(attributes)),
    event,
    debug: log("debug"),
    info: log("info"),
    warning: log("warning"),
    error: log("error", true),
    critical: log("critical", true),
  };
}
