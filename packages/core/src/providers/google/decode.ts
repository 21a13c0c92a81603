import type { GenerateContentResponse, Part } from "@google/genai" with {
  "resolution-mode": "import",
};
import { FinishReason } from "../../messages/chunks";
import { ReportedFailure } from "../shared/failures";
import { type PartWriter, toUsage } from "../shared/part-writer";
import type { Decoder } from "../shared/reply-reader";

const REFUSALS = /SAFETY|RECITATION|LANGUAGE|BLOCKLIST|PROHIBITED_CONTENT|SPII|MODEL_ARMOR/;

export class GeminiDecoder implements Decoder {
  isComplete = false;
  readonly #parts: Part[] = [];
  #finishReason: FinishReason | undefined;
  #usage: GenerateContentResponse["usageMetadata"];
  #searches = 0;

  constructor(private readonly writer: PartWriter) {}

  whole(response: GenerateContentResponse): void {
    if (!response.candidates?.[0] && !response.promptFeedback?.blockReason)
      throw new TypeError("No candidate.");
    this.event(response);
  }

  event({ candidates, promptFeedback, usageMetadata }: GenerateContentResponse): void {
    const [candidate] = candidates ?? [];
    this.#usage = usageMetadata ?? this.#usage;
    this.#searches = candidate?.groundingMetadata?.webSearchQueries?.length ?? this.#searches;
    for (const part of candidate?.content?.parts ?? []) this.#add(part);

    const finish: string | undefined = promptFeedback?.blockReason
      ? "SAFETY"
      : candidate?.finishReason;
    if (finish === undefined) return;
    this.isComplete = true;
    if (finish === "MAX_TOKENS") this.#finishReason = FinishReason.MAX_TOKENS;
    else if (REFUSALS.test(finish)) this.#finishReason = FinishReason.REFUSAL;
    // A malformed call, say, comes with no content, and must not pass for an empty answer.
    else if (finish !== "STOP")
      throw new ReportedFailure({ code: finish, message: `the reply ended with ${finish}` });
  }

  end(): void {
    const usage = this.#usage;
    const counts = usage && {
      input: (usage.promptTokenCount ?? 0) + (usage.toolUsePromptTokenCount ?? 0),
      output: (usage.candidatesTokenCount ?? 0) + (usage.thoughtsTokenCount ?? 0),
      reasoning: usage.thoughtsTokenCount,
      cacheRead: usage.cachedContentTokenCount,
      searches: this.#searches,
    };
    this.writer.finish(this.#finishReason, counts && toUsage(counts, usage), {
      parts: this.#parts,
    });
  }

  #add(part: Part): void {
    const { writer } = this;
    if (part.functionCall) {
      writer.call(part.functionCall.id, part.functionCall.name);
      writer.args(part.functionCall.args);
      writer.close();
    } else if (part.thought) writer.thought(part.text);
    else writer.text(part.text);

    // A signature has to go back on the very part that had it, so only unsigned text is joined.
    const last = this.#parts.at(-1);
    const isPlain = (each: Part): boolean => each.text !== undefined && !each.thoughtSignature;
    if (last && isPlain(last) && isPlain(part) && last.thought === part.thought)
      last.text += part.text!;
    else this.#parts.push({ ...part });
  }
}
