import { LLMError } from "./base";
import type { ArgumentFault } from "./tool";

export interface ParseErrorOptions extends ErrorOptions {
  faults?: readonly ArgumentFault[] | undefined;
  /** What the model is told. Defaults to the error's message. */
  retryMessage?: string | undefined;
}

/** A reply does not fit its format. An output parser can throw one to tell the model why. */
export class ParseError extends LLMError {
  override name = "ParseError";
  /** What is wrong, by path, where the reply was JSON that broke the schema. */
  readonly faults: readonly ArgumentFault[];
  readonly #retryMessage: string;

  constructor(message: string, options: ParseErrorOptions = {}) {
    super(message, options);
    this.faults = options.faults ?? [];
    this.#retryMessage = options.retryMessage ?? message;
  }

  /** Mirascope's name for `cause`. */
  get originalException(): unknown {
    return this.cause;
  }

  /** What to send the model so that it can correct its answer, as `validate()` does. */
  retryMessage(): string {
    return this.#retryMessage;
  }
}
