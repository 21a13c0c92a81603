import { BaseResponse } from "./base-response";
import { KIND, TURN } from "./keys";
import { sendRequest } from "./request";
import type { ResponseKind } from "./resume";
import { type Outgoing, Turn } from "./turn";

/** One reply of a model, with the conversation that led to it. Its messages never change. */
export class Response<Answer = unknown> extends BaseResponse<Answer> {
  /** Responses come from calls. */
  constructor(outgoing: Outgoing) {
    super(new Turn(outgoing));
    this[TURN].response = this;
  }

  /** The provider's reply, as parsed from JSON. Null once saved and loaded. */
  get raw(): unknown {
    return this[TURN].reply?.raw ?? null;
  }

  protected get [KIND](): ResponseKind {
    return PLAIN;
  }
}

export const PLAIN = {
  async send<Answer>(outgoing: Outgoing, previous?: Response): Promise<Response<Answer>> {
    const response = new Response<Answer>(outgoing);
    await sendRequest(response[TURN], previous);
    return response;
  },
  viewOf: (turn: Turn): Response => turn.response,
};
