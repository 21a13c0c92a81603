import { llm } from "toolscope";
import type { Exchange } from "../log/exchange";
import type { EndEntry } from "../log/form";

export const FAILED = "The assistant could not finish its answer. Try again.";

/** How an exchange ends in an error. The browser gets a fixed text, since an error's own may hold secrets. */
export function failedEnd(thrown: unknown, exchange: Exchange): Omit<EndEntry, "type"> {
  const error = thrown instanceof llm.RetriesExhausted ? thrown.cause : thrown;
  // To make room for a message that can never fit, the next request would drop all before it.
  const isTooLong = error instanceof llm.ContextLengthError && !exchange.latestReply();
  return { status: "failed", notice: noticeOf(error), isTooLong: isTooLong || undefined };
}

function noticeOf(error: unknown): string {
  if (error instanceof llm.ContextLengthError)
    return "The message is too long for the assistant. Send a shorter one.";
  if (error instanceof llm.BadRequestError)
    return "The assistant could not take this request. Try again, or write something else.";
  if (error instanceof llm.RateLimitError)
    return "The assistant is too busy just now. Try again in a moment.";
  const limits = [llm.ToolLoopLimitError, llm.TokenBudgetError, llm.CostBudgetError];
  return limits.some((Limit) => error instanceof Limit)
    ? "The assistant has reached its limit for one answer. Send a message to go on."
    : FAILED;
}
