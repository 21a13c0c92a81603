import { randomUUID } from "node:crypto";
import type { InputRequiredResult, Server, ServerContext } from "@modelcontextprotocol/server";
import { llm } from "toolscope";
import { digest } from "toolscope/integration";
import type { ServerSdk } from "../peers";
import { tokenOf } from "./callers";

const ANSWER_KEY = "confirmation";
const VALID_MS = 10 * 60_000;
const MAX_OPEN = 10_000;

/** Thrown out of `approve`, to answer the request with a question in place of a result. */
export class Question {
  constructor(readonly result: InputRequiredResult) {}
}

/**
 * Confirms writes through elicitation. On revision 2026-07-28 the client repeats its call with the
 * answer. On earlier ones the SDK asks the client, and then repeats the call for it.
 */
export class Confirmations {
  /** Questions by their random id, oldest first. Kept here so that each can be answered only once. */
  readonly #open = new Map<string, { subject: string; shown: string; expiresAt: number }>();

  constructor(private readonly sdk: ServerSdk) {}

  /** Whether this request carries an acceptance of this very call. Throws a `Question` if it has no answer. */
  decide(server: Server, request: ServerContext, toolCall: llm.ToolCall, args: object): boolean {
    if (!this.#canAsk(server, request)) {
      throw new llm.ToolError(
        "it needs a person's confirmation, and this connection has no elicitation to ask through.",
      );
    }
    const subject = subjectOf(request, toolCall);
    const id = request.mcpReq.requestState<string>() ?? "";
    const asked = this.#open.get(id);
    this.#open.delete(id);
    const answer = this.sdk.inputResponse(request.mcpReq.inputResponses, ANSWER_KEY);
    const json = JSON.stringify(args);
    if (asked?.subject !== subject || asked.expiresAt <= Date.now() || answer.kind !== "elicit")
      throw this.#ask(subject, toolCall.name, json);
    if (answer.action !== "accept" || asked.shown === digest(json))
      return answer.action === "accept";
    throw new llm.ToolError(
      "its arguments no longer come out as they were shown. Call it again, and leave no value to a default.",
    );
  }

  #canAsk(server: Server, { mcpReq }: ServerContext): boolean {
    const envelope = mcpReq.envelope as Record<string, unknown> | undefined;
    const declared = envelope?.[this.sdk.CLIENT_CAPABILITIES_META_KEY] as ReturnType<
      Server["getClientCapabilities"]
    >;
    const { elicitation } = declared ?? server.getClientCapabilities() ?? {};
    // A client that names no mode has forms.
    return elicitation !== undefined && Boolean(elicitation.form ?? !elicitation.url);
  }

  #ask(subject: string, name: string, args: string): Question {
    if (this.#open.size >= MAX_OPEN) this.#open.delete(this.#open.keys().next().value!);
    const id = randomUUID();
    this.#open.set(id, { subject, shown: digest(args), expiresAt: Date.now() + VALID_MS });
    const { inputRequired } = this.sdk;
    const form = inputRequired.elicit({
      message: `Run ${name} with these arguments?\n${showHidden(args)}`,
      requestedSchema: { type: "object", properties: {} },
    });
    return new Question(inputRequired({ inputRequests: { [ANSWER_KEY]: form }, requestState: id }));
  }
}

/** The tool, its arguments and who asks. */
function subjectOf(request: ServerContext, { name, args }: llm.ToolCall): string {
  return digest(JSON.stringify([name, args, tokenOf(request)]));
}

/** Invisible and direction-changing characters could make the question read as something else. */
function showHidden(json: string): string {
  return json.replace(
    /[\p{Cf}\p{Zl}\p{Zp}]/gu,
    (character) => `\\u{${character.codePointAt(0)!.toString(16)}}`,
  );
}
