import { AsyncLocalStorage } from "node:async_hooks";
import {
  type Attributes,
  type Context,
  context,
  INVALID_SPAN_CONTEXT,
  isSpanContextValid,
  trace,
} from "@opentelemetry/api";

/** A group of traces, such as those of one user's visit. */
export interface Session {
  /** Recorded as `session.id`. */
  readonly id: string;
  /** Recorded as `toolscope.session.<key>`. */
  readonly attributes: Readonly<Attributes>;
}

/** What a task's spans inherit. */
export interface Scope {
  readonly context: Context;
  readonly session: Session | undefined;
}

const sessions = new AsyncLocalStorage<Session | undefined>();
// A provider that was only given to configure() comes with no context manager to nest spans.
const unmanaged = new AsyncLocalStorage<Context>();

export function currentScope(): Scope {
  return { context: unmanaged.getStore() ?? context.active(), session: sessions.getStore() };
}

/** Calls `fn` at once, in that scope. */
export function within<Result>(scope: Scope, fn: () => Result): Result {
  const inSession = (): Result =>
    scope.session === sessions.getStore() ? fn() : sessions.run(scope.session, fn);
  const parent = trace.getSpanContext(scope.context) ?? INVALID_SPAN_CONTEXT;
  return context.with(scope.context, () =>
    currentScope().context === scope.context || !isSpanContextValid(parent)
      ? inSession()
      : unmanaged.run(scope.context, inSession),
  );
}
