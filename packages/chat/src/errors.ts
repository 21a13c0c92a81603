import { llm } from "toolscope";

/** A request to a chat was refused, and nothing was stored. Its message is sent to the browser. */
export class ChatError extends llm.LLMError {
  override name = "ChatError";

  /** @param status The HTTP status that it is answered with. */
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function badRequest(message: string): ChatError {
  return new ChatError(400, message);
}

/** Another owner's chat gets the same answer as one that does not exist. */
export function noSuchChat(): ChatError {
  return new ChatError(404, "There is no such chat. Start one with a new id.");
}

export function busy(): ChatError {
  return new ChatError(
    409,
    "This chat is already answering another request. Wait for that answer, or stop it, and try again.",
  );
}
