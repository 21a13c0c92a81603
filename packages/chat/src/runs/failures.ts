import { llm } from "toolscope";
import type { Exchange } from "../log/exchange";
import type { EndEntry } from "../log/form";

export const FAILED = "The assistant could not finish its answer. Try again.";

/** How an exchange ends in an error. The browser gets a fixed text, since an error's own may hold secrets. */
export function failedEnd(thrown: unknown, exchange: Exchange): Omit<EndEntry, "type"> {
  const error = thrown instanceof llm.RetriesExhausted ? thrown.cause : thrown;
  const isRefusal =
    error instanceof llm.BadRequestError || error instanceof llm.FeatureNotSupportedError;
  // Once the model has replied, the user's message is not what it refuses.
  const isOfMessage = isRefusal && !exchange.latestReply();
  if (isOfMessage && exchange.user.content.some(({ type }) => type !== "text")) {
    const notice = "The assistant could not read what was attached. Go on without it.";
    return { status: "failed", notice, refused: "files" };
  }
  // To make room for a message that can never fit, the next request would drop all before it.
  const refused = isOfMessage && error instanceof llm.ContextLengthError ? "message" : undefined;
  return { status: "failed", notice: noticeOf(error), refused };
}

function noticeOf(error: unknown): string {
  if (error instanceof llm.ContextLengthError)
    return "The message is too long for the assistant. Send a shorter one.";
  if (error instanceof llm.RateLimitError)
    return "The assistant is too busy just now. Try again in a moment.";
  const limits = [llm.ToolLoopLimitError, llm.TokenBudgetError, llm.CostBudgetError];
  return limits.some((Limit) => error instanceof Limit)
    ? "The assistant has reached its limit for one answer. Send a message to go on."
    : FAILED;
}
