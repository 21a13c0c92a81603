import type { AsyncLocalStorage } from "node:async_hooks";
import { captureCallSite } from "../tools/signatures";
import type { Ask } from "./ask";
import type { PendingResponse } from "./lazy-response";

// A decorator between @call and the method may await what the method returns, to time it or to
// hold a transaction open. So there the method's own ask is sent from inside. Only such methods
// pay for AsyncLocalStorage.

interface Loan {
  readonly methodName: string;
  send(ask: Ask): PendingResponse;
}

let loans: AsyncLocalStorage<Loan> | undefined;

export function lend(loan: Loan, body: () => unknown): unknown {
  const hooks = globalThis.process?.getBuiltinModule?.("node:async_hooks");
  return hooks ? (loans ??= new hooks.AsyncLocalStorage()).run(loan, body) : body();
}

/** The loan for the function that called `callee`. Any other function's ask gets no model. */
export function loanFor(callee: (...args: never[]) => unknown): Loan | undefined {
  const loan = loans?.getStore();
  if (!loan) return undefined;
  return callerName(callee) === loan.methodName ? loan : undefined;
}

/** Read from the raw trace, because source maps rewrite the names in a formatted one. */
function callerName(callee: (...args: never[]) => unknown): string | undefined {
  // oxlint-disable-next-line typescript/unbound-method -- It is put back, never called.
  const { prepareStackTrace } = Error;
  Error.prepareStackTrace = (_error, [caller]): string | undefined =>
    caller?.getFunctionName() ?? undefined;
  try {
    return captureCallSite(callee, 1).stack;
  } finally {
    Error.prepareStackTrace = prepareStackTrace;
  }
}
