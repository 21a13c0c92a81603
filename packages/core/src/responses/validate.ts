import { AbortError, ParseError, refuseUnknownOptions, underSignals, UsageError } from "../errors";
import type { ToolCall } from "../messages/content";
import type { UserContent } from "../messages/message";
import type { ToolOutput } from "../messages/tool-output";
import { Context, signalOf } from "../tools/context";
import type { RunBounds } from "../tools/run-bounds";
import type { ResumeOptions } from "./conversation";
import { SETTLE } from "./tool-loop";

/** What `response.validate` takes. */
export interface ValidateOptions extends Pick<ResumeOptions, "ctx" | "signal" | "timeoutMs"> {
  /** How often the model may be asked again. Defaults to 1. */
  maxRetries?: number | undefined;
}

/** Python's `validate(ctx)` as well as `validate(options)`. */
export type ValidateArguments =
  [options?: ValidateOptions] | [ctx: Context, options?: ValidateOptions];

interface Answering<Answer, Current> {
  readonly toolCalls: readonly ToolCall[];
  [SETTLE]?(signal: AbortSignal | undefined): Promise<unknown>;
  parse(): Answer;
  cancelTools(reason: string): ToolOutput[];
  resume(content: UserContent, options: ResumeOptions): Promise<Current>;
}

/** Asks again until the answer fits. It never runs a tool: that is for the app's own loop to decide. */
export async function validate<Answer, Current extends Answering<Answer, Current>>(
  first: Current,
  bounds: RunBounds,
  args: ValidateArguments,
): Promise<[Answer, Current]> {
  const given = args[0] instanceof Context ? { ...args[1], ctx: args[0] } : (args[0] ?? {});
  refuseUnknownOptions("validate()", given, ["maxRetries", "ctx", "signal", "timeoutMs"]);
  const { maxRetries = 1, ctx, signal: own, timeoutMs = bounds.timeoutMs } = given;
  if (!Number.isInteger(maxRetries) || maxRetries < 0)
    throw new UsageError(
      `validate() has maxRetries ${maxRetries}. Give a whole number of 0 or more.`,
    );

  return underSignals([...bounds.admit(own), signalOf(ctx)], (signal) =>
    askUntilFitting<Answer, Current>(first, maxRetries, { ctx, signal, timeoutMs }),
  ).catch((error: unknown) => {
    if (error instanceof AbortError) bounds.stop();
    throw error;
  });
}

async function askUntilFitting<Answer, Current extends Answering<Answer, Current>>(
  first: Current,
  maxRetries: number,
  options: ResumeOptions,
): Promise<[Answer, Current]> {
  let response = first;
  for (let retries = 0; ; retries++) {
    await response[SETTLE]?.(options.signal);
    try {
      return [response.parse(), response];
    } catch (error) {
      if (!(error instanceof ParseError) || retries >= maxRetries || first.toolCalls.length > 0)
        throw error;
      const closed = response.cancelTools("only the answer is wanted now.");
      response = await response.resume([...closed, error.retryMessage()], {
        ...options,
        toolChoice: "none",
      });
    }
  }
}
