import { messageOf, ToolExecutionError, type ToolNotFoundError } from "../errors";
import { exceedsBytes } from "../schema/parse-arguments";
import { toModelText } from "../schema/to-json";

const MAX_RESULT_BYTES = 1024 * 1024;

export interface ToolOutputInit<Result = unknown> {
  /** The id of the call that this answers. */
  readonly id: string;
  readonly name: string;
  readonly result: Result;
  readonly error?: ToolExecutionError | ToolNotFoundError | null;
}

/** The outcome of one tool call. */
export class ToolOutput<Result = unknown> {
  readonly type = "tool_output";
  /** The id of the call that this answers. */
  readonly id: string;
  readonly name: string;
  /** What the tool returned, whole. Where it failed, the notice that the model gets. */
  readonly result: Result | string;
  /** Why the call failed, or null. It is for the app and is never sent. */
  readonly error: ToolExecutionError | ToolNotFoundError | null;
  readonly #modelText: string;

  constructor({ id, name, result, error = null }: ToolOutputInit<Result | string>) {
    this.id = id;
    this.name = name;
    this.result = result;
    this.error = error;
    let text: string;
    try {
      text = toModelText(result);
    } catch (cause) {
      text = `Tool "${name}" ran, but its result could not be written as JSON.`;
      const remedy = `Return plain data from it. ${messageOf(cause)}`;
      this.error ??= new ToolExecutionError(name, `${text} ${remedy}`, { cause });
    }
    this.#modelText = exceedsBytes(text, MAX_RESULT_BYTES)
      ? `Tool "${name}" ran, but its result was too large to send (over ${MAX_RESULT_BYTES} bytes). Ask it for less.`
      : text;
    Object.freeze(this);
  }

  /** Another name for `result`. */
  get value(): Result | string {
    return this.result;
  }

  /** What the tool returned. Throws `error` if the call failed. */
  get output(): Result {
    if (this.error) throw this.error;
    return this.result as Result;
  }

  /** Exactly what the model is sent. It is fixed when the tool returns. */
  get modelText(): string {
    return this.#modelText;
  }
}
