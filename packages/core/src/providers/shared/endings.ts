import { FinishReason } from "../../messages/chunks";
import { ReportedFailure } from "./failures";

// Relays pass one vendor's words on in another's protocol, so all protocols share these.
const ENDINGS: readonly [RegExp, FinishReason | undefined][] = [
  [
    /^(stop(_sequence)?|eos(_token)?|end(_turn)?|completed?|tool_(calls?|use)|function_call)$/i,
    undefined,
  ],
  [/^(length|max_(output_)?tokens)$/i, FinishReason.MAX_TOKENS],
  [/^model_(length|context_window_exceeded)$/i, FinishReason.CONTEXT_LENGTH_EXCEEDED],
  [
    /^(refusal|content_filter|sensitive|language|blocklist|spii|model_armor)$|safety|recitation|prohibited_content/i,
    FinishReason.REFUSAL,
  ],
];

/** Whether a server's finish reason says that the reply is over. Some write the word "null" until it is. */
export function isEnding(word: unknown): boolean {
  return Boolean(word) && word !== "null";
}

/**
 * What a server's finish reason means; undefined for a normal end. It throws for any that it does not
 * know, such as `network_error`, since what came may be only a part of the reply.
 */
export function readEnding(word: unknown): FinishReason | undefined {
  if (!isEnding(word)) return undefined;
  const code = typeof word === "string" ? word : JSON.stringify(word);
  const known = ENDINGS.find(([pattern]) => pattern.test(code));
  if (known) return known[1];
  throw new ReportedFailure({ code, message: `the reply ended with ${code}` });
}
