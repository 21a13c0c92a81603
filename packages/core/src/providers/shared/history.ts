import type { AssistantPart, Text, ToolCall } from "../../messages/content";
import type { AssistantMessage, Message, SystemMessage, UserMessage } from "../../messages/message";
import { encodedForms, type Notes } from "../../messages/notes";
import { digest } from "../../schema/canonical";
import { withLiterals } from "../../schema/exact-numbers";
import { isRecord } from "../../schema/json-schema";
import { withoutExtraEncoding } from "../../schema/parse-arguments";
import { type Items, storeItems } from "../http/body";
import type { ProviderRequest } from "../provider";

/** How one protocol writes messages. Each method gives zero or more items of the request's list. */
export interface HistoryCodec<Raw> {
  readonly callIds: RegExp;
  /** Whether ids have to differ across the whole conversation, as other servers' may not. */
  readonly needsUniqueIds?: boolean;
  /** Whether a stored raw message is in this protocol's form. */
  isRaw(rawMessage: Record<string, unknown>): boolean;
  /** Absent where system messages go in a field of their own, and not in the history. */
  system?(message: SystemMessage): readonly object[];
  assistant(reply: PastReply<Raw>, message: AssistantMessage): readonly object[];
  /** @param answered The reply whose calls the message's outputs answer. */
  user(message: UserMessage, answered: PastReply<Raw>, request: ProviderRequest): readonly object[];
}

/** A message's JSON, for the model that it was last sent to. */
interface Encoded {
  readonly codec: object;
  readonly modelId: string;
  readonly variant: number;
  readonly items: Items | undefined;
}

const encoded = encodedForms as Notes<Message, Encoded>;

/** Writes a conversation as JSON. Messages never change, so each is encoded only once. */
export class HistoryEncoder<Raw> {
  constructor(private readonly codec: HistoryCodec<Raw>) {}

  /** The JSON of each message that has any, among the first `count`. */
  encode(request: ProviderRequest, count = request.messages.length): Items[] {
    const { messages, modelId, params } = request;
    const asText = params.thinking?.encodeThoughtsAsText ? 1 : 0;
    const list: Items[] = [];
    for (let position = 0; position < count; position++) {
      const message = messages[position]!;
      const variant = (this.codec.needsUniqueIds ? position * 2 : 0) + asText;
      let known = encoded.get(message);
      if (known?.codec !== this.codec || known.modelId !== modelId || known.variant !== variant) {
        const json = withLiterals(JSON.stringify(this.items(request, position))).slice(1, -1);
        known = {
          codec: this.codec,
          modelId,
          variant,
          items: json === "" ? undefined : storeItems(json, list.at(-1)),
        };
        // Middleware may pass messages of its own, and edit them between requests.
        if (Object.isFrozen(message)) encoded.set(message, known);
      }
      if (known.items) list.push(known.items);
    }
    return list;
  }

  items(request: ProviderRequest, position: number): readonly object[] {
    const message = request.messages[position]!;
    if (message.role === "system") return this.codec.system?.(message) ?? [];
    if (message.role === "assistant")
      return this.codec.assistant(this.replyAt(request, position), message);
    return this.codec.user(message, this.replyAt(request, position - 1), request);
  }

  replyAt(request: ProviderRequest, position: number): PastReply<Raw> {
    const message = request.messages[position];
    if (message?.role !== "assistant") return NO_REPLY;
    const asText = request.params.thinking?.encodeThoughtsAsText ?? false;
    const { content, rawMessage, modelId, providerId } = message;
    const isOwn = modelId === request.modelId && providerId === request.providerId;
    const usesRaw = !asText && isOwn && isRecord(rawMessage) && this.codec.isRaw(rawMessage);
    const salt = !usesRaw && this.codec.needsUniqueIds ? `${position}:` : "";
    const wireId = (id: string): string =>
      salt === "" && this.codec.callIds.test(id) ? id : nineCharacters(salt + id);
    return new PastReply(content, asText, usesRaw ? (rawMessage as Raw) : undefined, wireId);
  }
}

/** An earlier reply, made fit to send to the model that is asked now. */
class PastReply<Raw> {
  // Most protocols write a reply's results from its ids alone, so its parts are made on demand.
  #parts: readonly (Text | ToolCall)[] | undefined;

  constructor(
    private readonly content: readonly AssistantPart[],
    private readonly thoughtsAsText: boolean,
    /** The provider's own form, with its reasoning state, if this same model wrote it. */
    readonly raw: Raw | undefined,
    readonly wireId: (id: string) => string,
  ) {}

  /** Its text and calls, with ids, names and arguments that the provider accepts. */
  get parts(): readonly (Text | ToolCall)[] {
    return (this.#parts ??= this.content
      .map((part) => this.#replayable(part))
      .filter((part) => part !== undefined));
  }

  get calls(): readonly ToolCall[] {
    return this.parts.filter((part) => part.type === "tool_call");
  }

  /** Servers check history as they check input, so one malformed call would fail every later request. */
  #replayable(part: AssistantPart): Text | ToolCall | undefined {
    if (part.type === "text")
      return part.text === "" ? undefined : { type: "text", text: part.text };
    if (part.type === "thought")
      return this.thoughtsAsText
        ? { type: "text", text: `**Thinking:** ${part.thought}` }
        : undefined;
    const name = part.name
      .replace(/[^\w-]/g, "_")
      .replace(/^(?![a-zA-Z_])/, "_")
      .slice(0, 64);
    return { type: "tool_call", id: this.wireId(part.id), name, args: objectText(part.args) };
  }
}

const NO_REPLY = new PastReply<never>([], false, undefined, (id) => id);

function objectText(args: string): string {
  try {
    const text = withoutExtraEncoding(args);
    return isRecord(JSON.parse(text)) ? text : "{}";
  } catch {
    return "{}";
  }
}

/** The one form of id that every provider accepts. It is the same for a call and its result. */
function nineCharacters(id: string): string {
  return digest(id).replace(/[-_]/g, "").slice(0, 9);
}

export function systemTexts({ messages }: ProviderRequest): string[] {
  return messages
    .filter((message) => message.role === "system")
    .map(({ content }) => content.text)
    .filter(Boolean);
}
