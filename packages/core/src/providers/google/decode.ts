import type { GenerateContentResponse, Part } from "@google/genai" with {
  "resolution-mode": "import",
};
import { FinishReason } from "../../messages/chunks";
import type { JsonSource } from "../../schema/exact-numbers";
import { Choices } from "../shared/choices";
import { Decoder } from "../shared/decoder";
import { ReportedFailure } from "../shared/failures";
import type { QueuedCall } from "../shared/queued-call";

export class GeminiDecoder extends Decoder {
  readonly #passage = this.queue.passage();
  readonly #candidates = new Choices();
  readonly #parts: Part[] = [];
  readonly #calls = new Map<Part, QueuedCall>();
  #isBlocked = false;
  #usage: GenerateContentResponse["usageMetadata"];
  #searches = 0;

  // One candidate's ending is enough: Gemini sends each call whole, so the others cannot be in the middle of one.
  get isComplete(): boolean {
    return this.#isBlocked || this.#candidates.hasEnding;
  }

  whole(response: GenerateContentResponse, source: JsonSource): void {
    if (!response.candidates?.[0] && !response.promptFeedback?.blockReason)
      throw new TypeError("No candidate.");
    this.event(response, source);
  }

  event(response: GenerateContentResponse, source: JsonSource): void {
    const { candidates, promptFeedback, usageMetadata } = response;
    this.#usage = usageMetadata ?? this.#usage;
    if (promptFeedback?.blockReason) this.#isBlocked = true;
    for (const [position, candidate] of (candidates ?? []).entries()) {
      const index = candidate.index ?? position;
      this.#searches = candidate.groundingMetadata?.webSearchQueries?.length ?? this.#searches;
      for (const part of candidate.content?.parts ?? []) {
        if (part.functionCall) this.#addCall(index, part, source);
        else if (this.#candidates.isRead(index, Boolean(part.text) && !part.thought))
          this.#addText(part);
      }
      this.#candidates.noteEnding(index, candidate.finishReason);
    }
  }

  end(): void {
    const finishReason = this.#isBlocked ? FinishReason.REFUSAL : this.#candidates.finishReason;
    this.queue.end(finishReason, this.#candidates.hasEnding);
    const usage = this.#usage;
    const counts = usage && {
      input: (usage.promptTokenCount ?? 0) + (usage.toolUsePromptTokenCount ?? 0),
      output: (usage.candidatesTokenCount ?? 0) + (usage.thoughtsTokenCount ?? 0),
      reasoning: usage.thoughtsTokenCount,
      cacheRead: usage.cachedContentTokenCount,
      searches: this.#searches,
      raw: usage,
    };
    const parts = this.#parts.flatMap((part) => {
      const { isRepeat, signature } = this.#calls.get(part) ?? {};
      return isRepeat ? [] : signature ? { ...part, thoughtSignature: signature } : part;
    });
    this.writer.finish(finishReason, counts, { parts });
  }

  #addCall(candidate: number, part: Part, source: JsonSource): void {
    const { id, name, args, partialArgs, willContinue } = part.functionCall!;
    if (willContinue === true || partialArgs?.length)
      throw new ReportedFailure({
        code: "invalid_function_call",
        message: "a call came in pieces; take streamFunctionCallArguments out of extraBody",
      });
    this.#passage.stop();
    this.#candidates.noteCall(candidate);
    const call = this.queue.call(id, name);
    call.signature = part.thoughtSignature;
    call.settle(source.textOf(args));
    this.#calls.set(part, call);
    this.#parts.push(part);
  }

  #addText(part: Part): void {
    this.#passage.add(part.thought ? "thought" : "text", part.text);
    // A signature has to go back on the very part that had it, so only unsigned text is joined.
    const last = this.#parts.at(-1);
    const isPlain = (each: Part): boolean => each.text !== undefined && !each.thoughtSignature;
    if (last && isPlain(last) && isPlain(part) && last.thought === part.thought)
      last.text += part.text!;
    else this.#parts.push({ ...part });
  }
}
