import { types } from "node:util";
import { isPendingResponse } from "toolscope/integration";
import type { Content } from "./content";
import { sentThrough } from "./pending";
import { within } from "./scope";
import { endSpan, markFailed, type OpenSpan } from "./spans";
import { DEFAULT_IDLE_TIMEOUT_MS, Watch } from "./watch";

/** Runs `fn` inside a span, and ends that when the result is ready: at once, or when it settles. */
export function enclose<Result>(scope: OpenSpan, fn: () => Result, content?: Content): Result {
  const { span } = scope;
  const returned = <Value>(value: Value): Value => {
    endSpan(
      span,
      () => content && span.setAttribute("toolscope.trace.result", content.text(value)),
    );
    return value;
  };
  const threw = (thrown: unknown): never => {
    endSpan(span, () => markFailed(span, thrown, content));
    throw thrown;
  };

  let result: Result;
  try {
    result = within(scope, fn);
  } catch (thrown) {
    return threw(thrown);
  }

  if (isPendingResponse(result)) {
    const returnedAt = performance.now();
    // The request may never be sent.
    const watch = new Watch(() => {
      watch.release();
      endSpan(span, undefined, returnedAt);
    });
    watch.idleFor(DEFAULT_IDLE_TIMEOUT_MS);
    return sentThrough(result, (send) => {
      watch.release();
      return within(scope, send).then(returned, threw);
    }) as Result;
  }
  // Awaiting another kind of thenable, such as a query builder, would start it.
  if (!types.isPromise(result)) return returned(result);
  // The caller gets the derived promise, so that a rejection which it ignores is still reported.
  const settled = result.then(returned, threw);
  if (Object.keys(result).length === 0) return settled as Result;
  // This one has members of its own, which the caller may need.
  settled.catch(() => undefined);
  return result;
}
