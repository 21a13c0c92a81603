import type { Content } from "./content";
import type { MessageWriter } from "./messages";
import { type Scope, within } from "./scope";
import { safely } from "./spans";

/** The options of `instrumentLlm`, ready for use. */
export interface Settings {
  readonly idleTimeoutMs: number;
  /** Both are absent unless content was asked for. */
  readonly content?: Content;
  readonly messages?: MessageWriter;
}

/** A request or tool call that is being recorded. */
export interface Step<Output> {
  readonly scope: Scope;
  returned(output: Output): void;
  threw(thrown: unknown): void;
}

/** Calls `next` before it first waits, since a durable layer numbers its steps by their order. */
export async function recordStep<Output>(
  start: () => Step<Output>,
  next: () => Promise<Output>,
): Promise<Output> {
  const step = safely(start);
  if (!step) return next();
  try {
    const output = await within(step.scope, next);
    safely(() => step.returned(output));
    return output;
  } catch (thrown) {
    safely(() => step.threw(thrown));
    throw thrown;
  }
}
