import type { Response } from "../conversation/response";
import type { RetryFailure } from "../conversation/retry";
import { LLMError } from "./base";

/** Sets `error.response`. That is not enumerable, so that logging the error does not print the conversation. */
export function withResponse<Thrown>(error: Thrown, response: Response): Thrown {
  if (error instanceof LLMError && !error.response)
    Object.defineProperty(error, "response", { value: response });
  return error;
}

/** A write needs a decision, so the run has paused. None of its tools is running. */
export class ApprovalRequiredError extends LLMError {
  override name = "ApprovalRequiredError";
  declare readonly response: Response;

  constructor(response: Response) {
    const calls = response.pendingApprovals.map(({ id, name }) => `${name} (${id})`).join(", ");
    super(
      `These calls need confirmation: ${calls}. Decide each of error.response.pendingApprovals with ` +
        "approve(id) or deny(id, reason) and run the tools again, or pass { approve }.",
    );
    withResponse(this, response);
  }
}

/** The model kept calling tools past `maxToolRounds`. */
export class ToolLoopLimitError extends LLMError {
  override name = "ToolLoopLimitError";
  declare readonly response: Response;

  constructor(
    response: Response,
    readonly maxToolRounds: number,
  ) {
    super(
      `Model "${response.modelId}" still calls tools after ${maxToolRounds} rounds in a row. Look ` +
        "for a loop in error.response.messages, or go on with error.response.runTools({ maxToolRounds }).",
    );
    withResponse(this, response);
  }
}

/** The run has used up `maxTotalTokens`, or its provider does not say what it has used. */
export class TokenBudgetError extends LLMError {
  override name = "TokenBudgetError";
  declare readonly response: Response;

  constructor(
    response: Response,
    readonly maxTotalTokens: number,
  ) {
    super(
      response.totalUsage.totalTokens >= maxTotalTokens
        ? `The run has used ${response.totalUsage.totalTokens} tokens of its ${maxTotalTokens}. To go on, resume error.response with a higher maxTotalTokens.`
        : `Model "${response.modelId}", or one that its tools asked, reported no usage, so maxTotalTokens cannot be kept. To go on, resume error.response with maxTotalTokens: Infinity.`,
    );
    withResponse(this, response);
  }
}

/** The run has used up `maxCostUsd`, or its cost cannot be told. Before a first request, it has no `response`. */
export class CostBudgetError extends LLMError {
  override name = "CostBudgetError";

  /** @param cost The run's US dollars so far, or null where a price or a usage is unknown. */
  constructor(
    message: string,
    readonly maxCostUsd: number,
    readonly cost: number | null,
  ) {
    super(message);
  }
}

/** Every try of every model failed. `cause` is the last failure. */
export class RetriesExhausted extends LLMError {
  override name = "RetriesExhausted";

  readonly failures: readonly RetryFailure[];

  constructor(failures: readonly RetryFailure[]) {
    const models = [...new Set(failures.map(({ model }) => model.modelId))].join(", ");
    const { exception } = failures.at(-1)!;
    super(`${failures.length} tries failed, on ${models}. The last: ${exception.message}`, {
      cause: exception,
    });
    this.failures = failures.map(forLogs);
  }
}

/** A stream failed and is starting again. Discard what you have read, and iterate the same response anew. */
export class StreamRestarted extends LLMError {
  override name = "StreamRestarted";

  /** Undefined where middleware sent the request again. */
  readonly failure: RetryFailure | undefined;

  constructor(failure: RetryFailure | undefined) {
    super(
      "The stream failed and is starting again. Discard what you have read, and iterate the same response anew.",
      { cause: failure?.exception },
    );
    this.failure = failure && forLogs(failure);
  }
}

/** Errors get logged whole, and a model's `extraBody`, or that of a fallback, may hold a credential. */
function forLogs({ model: { modelId, params }, exception }: RetryFailure): RetryFailure {
  const { extraBody: _hidden, ...shown } = params;
  return { model: { modelId, params: shown }, exception };
}
