import { llm } from "toolscope";
import type { Exchange } from "../log/exchange";
import type { EndEntry } from "../log/form";

export const FAILED = "The assistant could not finish its answer. Try again.";

/** How an exchange ends in an error. The browser gets a fixed text, since an error's own may hold secrets. */
export function failedEnd(thrown: unknown, exchange: Exchange): Omit<EndEntry, "type"> {
  const error = thrown instanceof llm.RetriesExhausted ? thrown.cause : thrown;
  const end = (notice: string, refused?: EndEntry["refused"]): Omit<EndEntry, "type"> => ({
    status: "failed",
    notice,
    refused,
  });
  if (error instanceof llm.RateLimitError)
    return end("The assistant is too busy just now. Try again in a moment.");
  if (error instanceof llm.ToolLoopLimitError || error instanceof llm.TokenBudgetError)
    return end("The assistant has reached its limit for one answer. Send a message to go on.");
  // Once the model has replied, the user's message is not what it refuses.
  if (exchange.latestReply()) return end(FAILED);
  const isRefusal =
    error instanceof llm.BadRequestError || error instanceof llm.FeatureNotSupportedError;
  if (isRefusal && exchange.user.content.some(({ type }) => type !== "text"))
    return end("The assistant could not read what was attached. Go on without it.", "files");
  return end(FAILED);
}
