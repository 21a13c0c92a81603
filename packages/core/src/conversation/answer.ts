import {
  type ArgumentFault,
  checkOptions,
  isMeantForModel,
  listFaults,
  messageOf,
  optionRules,
  ParseError,
  rejectOnAbort,
  UsageError,
  withResponse,
} from "../errors";
import type { AnswerSchema } from "../formats/answer-schema";
import { finalTexts } from "../formats/drafts";
import { findJson } from "../formats/find-json";
import { Format, partsOf } from "../formats/format";
import type { Response } from "./response";

// Past this many different values, none is checked: the reply has no one answer.
const MAX_CANDIDATES = 8;

/** The responses that an output parser is reading. Their text is only the final answer's. */
export const beingParsed = new WeakSet<object>();

/** What `parse()` returns or throws. */
export type Answered = { readonly value: unknown } | { readonly error: unknown };

/** A format whose answer your own function reads from the whole response. */
export function outputParser<Answer>(
  options: { formattingInstructions: string },
  parser: (response: Response) => Answer,
): Format<Awaited<Answer>> {
  checkOptions("llm.outputParser()", options, { formattingInstructions: optionRules.string });
  if (typeof options.formattingInstructions !== "string" || typeof parser !== "function") {
    throw new UsageError(
      "llm.outputParser needs instructions and a function: llm.outputParser({ formattingInstructions }, (response) => …).",
    );
  }
  return new Format({
    ...options,
    name: parser.name || "parser",
    mode: "parser",
    formattable: parser,
    parser,
  });
}

/** Runs when a reply arrives, so that `parse()` is synchronous although rules and parsers need not be. */
export function readAnswer(
  response: Response,
  format: Format,
  signal: AbortSignal | undefined,
): Promise<Answered> {
  return rejectOnAbort(read(response, format), signal).then(
    (value) => ({ value }),
    (error: unknown) => ({ error: withResponse(error, response) }),
  );
}

async function read(response: Response, format: Format): Promise<unknown> {
  const { parser, schema } = partsOf(format);
  const { finishReason, modelId } = response;
  const refuse = (
    problem: string,
    retryMessage: string,
    details: { cause?: unknown; faults?: readonly ArgumentFault[] } = {},
  ): ParseError =>
    new ParseError(`The reply of "${modelId}" does not fit the format ${format.name}: ${problem}`, {
      ...details,
      retryMessage,
    });
  const askAgain =
    "To have the model correct it, use response.validate({ maxRetries }); if that has failed, raise maxRetries or clarify the prompt.";

  // What came may well parse, and still be only the start of what the model meant.
  if (finishReason === "refusal")
    throw refuse(
      "the model refused. Its reason is in error.response.text().",
      "Give your answer in the required format.",
    );
  if (finishReason !== null) {
    throw refuse(
      `it was cut off (${finishReason}). ${finishReason === "interrupted" ? askAgain : "Raise maxTokens, or ask for less."}`,
      "Your answer was cut off. Give it again in full, but shorter.",
    );
  }

  const texts = finalTexts(response.content);
  if (texts.length === 0 && response.texts.length > 0)
    throw refuse(
      `it holds only thinking or commentary. ${askAgain}`,
      "You gave no final answer. Give it now, in the required format.",
    );

  if (parser) {
    beingParsed.add(response);
    try {
      return await parser(response as never);
    } catch (cause) {
      const told =
        cause instanceof ParseError
          ? cause.retryMessage()
          : isMeantForModel(cause)
            ? messageOf(cause)
            : "";
      throw refuse(
        `its parser threw: ${messageOf(cause)}\n${askAgain}`,
        `Your answer could not be read${told ? `: ${told}` : "."}\nGive it again, as the instructions say:\n${format.formattingInstructions ?? ""}`,
        { cause },
      );
    } finally {
      beingParsed.delete(response);
    }
  }

  const earlier = findJson(texts, Object.keys(format.schema.properties ?? {}));
  const json = earlier.pop();
  if (earlier.length > 0 && (await hasRival(earlier, schema!())))
    throw refuse(
      `it holds several answers that disagree. ${askAgain}`,
      "You gave several answers that disagree. Give only your final one, as one JSON object.",
    );
  if (json === undefined) {
    const shape = schema!().isWrapped ? ', with the value under "output"' : "";
    throw refuse(
      `it holds no valid JSON object${shape}. ${askAgain}`,
      `Your answer held no valid JSON object. Give it again as one JSON object that follows the schema${shape}.`,
    );
  }
  const finished = await schema!().read(json);
  if (!("faults" in finished)) return finished.args;
  const faults = listFaults(finished.faults, "(answer)");
  throw refuse(
    `\n${faults}\n${askAgain}`,
    `Your answer does not follow the schema:\n${faults}\nCorrect it, and give the whole answer again.`,
    finished,
  );
}

/** Whether any of the values before a reply's last could be the answer as well. */
async function hasRival(earlier: readonly string[], schema: AnswerSchema): Promise<boolean> {
  if (earlier.length >= MAX_CANDIDATES) return true;
  for (const json of earlier) if (!("faults" in (await schema.read(json)))) return true;
  return false;
}

export function openCallsError(response: Response): ParseError {
  const error = new ParseError(
    `The reply of "${response.modelId}" calls tools, so it is not the answer yet. Finish the loop first: (await response.runTools()).parse().`,
    { retryMessage: "Give your answer now, without calling any more tools." },
  );
  return withResponse(error, response);
}
