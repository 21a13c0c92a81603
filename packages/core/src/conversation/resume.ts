import { scopeOf } from "../environment/context";
import { UsageError } from "../errors";
import { withLimits } from "../execution/limits";
import { RunBounds } from "../execution/run-bounds";
import { user } from "../messages/builders";
import { checkAnswered } from "../messages/conversation";
import type { UserContent } from "../messages/message";
import { NO_USAGE } from "../messages/usage";
import { toolkitOf } from "../tools/toolkit";
import type { BaseResponse } from "./base-response";
import type { Conversation } from "./conversation";
import { nextModel } from "./current-override";
import { type ResumeArguments, resumeArguments, type ResumeOptions } from "./options";
import type { Response } from "./response";
import { RunState } from "./run-state";
import type { Outgoing, Turn } from "./turn";

/** What plain and streamed responses do differently. */
export interface ResponseKind {
  /** Resolves once the reply is whole or, for a stream, has begun. */
  send(outgoing: Outgoing, previous?: Response): Promise<BaseResponse<unknown>>;
  viewOf(turn: Turn): BaseResponse<unknown>;
}

/** Sends what follows a turn. A stream is finished first, and one that broke off goes on from its text. */
export async function resume(
  turn: Turn,
  args: ResumeArguments,
  kind: ResponseKind,
): Promise<BaseResponse<unknown>> {
  const [content, options] = resumeArguments(args);
  if (!turn.isWhole) await turn.live?.ended();
  return kind.send(nextRequest(turn, content, options), turn.response);
}

/** @param isCorrection Whether the content asks for the answer again, and so is not a new user message. */
export function nextRequest(
  turn: Turn,
  content: UserContent,
  options: ResumeOptions,
  isCorrection = false,
): Outgoing {
  const { conversation: before, round, replySoFar: reply } = turn;
  const message = user(content);
  checkAnswered(reply.message, message);
  if (message.content.length === 0) {
    throw new UsageError(
      "resume() was given nothing to send. If this is a tool loop, write " +
        "`while (response.toolCalls.length > 0)`: an empty array is truthy in JavaScript.",
    );
  }
  const conversation: Conversation = {
    ...before,
    model: nextModel(before, options.model),
    toolkit: options.tools ? toolkitOf(options.tools) : before.toolkit,
    ctx: options.ctx ?? before.ctx,
    parent: scopeOf(options.ctx) ?? before.parent,
    limits: withLimits(before.limits, options),
    unknownWrites: round?.unknownWrites() ?? before.unknownWrites,
  };
  const isBlank = reply.finishReason === "interrupted" && reply.message.content.length === 0;
  const earlier = turn.outgoing.messages;
  const messages = isBlank ? [...earlier, message] : [...earlier, reply.message, message];

  // A message with both outputs and the user's words goes on with the run, unless the app has stopped that first.
  const outputs = round?.executions.length ?? 0;
  const hasWords = message.content.length > outputs;
  const isNewRun = !isCorrection && (outputs === 0 || (hasWords && turn.run.bounds.hasStopped));
  const run = turn.openRun();
  let toolRounds: number;
  try {
    toolRounds = turn.countRound(conversation.limits);
    if (!isNewRun) turn.checkBudget(conversation.limits);
  } catch (error) {
    run.fail(error);
    throw error;
  }

  const outgoing = { conversation, messages, options, toolRounds };
  if (isNewRun) {
    run.end("aborted");
    const next = new RunState(conversation, new RunBounds(options));
    return { ...outgoing, run: next, totalUsage: NO_USAGE };
  }
  run.bounds.admit(options.signal);
  const unreported = round?.executions.filter(({ output, isReported }) => output && !isReported);
  return { ...outgoing, run, totalUsage: turn.totalUsage, bill: turn.bill, unreported };
}
