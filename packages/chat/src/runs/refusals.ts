import { llm } from "toolscope";
import {
  type Omission,
  OMISSIONS,
  replaceParts,
  type Replacements,
  replacementsFor,
} from "../log/omissions";

type Send = (request: llm.ModelRequest) => Promise<llm.Reply>;

/** Finds what a provider refuses by trying without it, since a refusal seldom says. One serves one run. */
export class RefusalSearch {
  /** What earlier requests of the run have had to leave out. */
  readonly #found: Replacements = new Map();

  /** @param onFound Told of what was left out, once a request has succeeded without it. */
  constructor(private readonly onFound: (omission: Omission) => void) {}

  /** @param newest How many of the last messages are the user's newest words. */
  async send(request: llm.ModelRequest, newest: number, send: Send): Promise<llm.Reply> {
    const messages = replaceParts(request.messages, this.#found);
    try {
      return await send({ ...request, messages });
    } catch (error) {
      if (!isRefusal(error)) throw error;
      const tried = new Set([0]);
      for (const omission of OMISSIONS) {
        const replacements = replacementsFor(omission, messages, newest);
        // "all" holds each of the others, so it is a repeat if it is no larger than one of them.
        if (omission === "all" ? tried.has(replacements.size) : replacements.size === 0) continue;
        tried.add(replacements.size);
        const reply = await send({
          ...request,
          messages: replaceParts(messages, replacements),
        }).catch((again: unknown) => (isRefusal(again) ? undefined : Promise.reject(again)));
        if (!reply) continue;
        for (const [part, notice] of replacements) this.#found.set(part, notice);
        this.onFound(omission);
        return reply;
      }
      throw error;
    }
  }
}

/** A request that is too long is shortened by core. */
function isRefusal(error: unknown): boolean {
  return (
    error instanceof llm.FeatureNotSupportedError ||
    (error instanceof llm.BadRequestError && !(error instanceof llm.ContextLengthError))
  );
}
