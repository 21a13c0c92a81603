import { ResponseValidationError } from "../errors";
import { assistant } from "../messages/builders";
import type { Chunk, ContentChunk, FinishReason, Usage } from "../messages/chunks";
import type { AssistantPart, FormattingMode } from "../messages/content";
import type { AssistantMessage } from "../messages/message";

/** What a model answered to one request. It is plain data. */
export interface Reply {
  /** What its calls' idempotency keys are made from. Empty if it has no calls. */
  readonly id: string;
  readonly message: AssistantMessage;
  readonly providerId: string;
  readonly modelId: string;
  readonly finishReason: FinishReason | null;
  readonly usage: Usage | null;
  readonly raw: unknown;
  /** How the model was held to the call's format, if it had one. */
  readonly formattingMode?: FormattingMode | undefined;
}

type Kind = AssistantPart["type"];

/** Builds a reply from a provider's chunks, whether they come at once or over time. */
export class Accumulator {
  readonly #parts: AssistantPart[] = [];
  readonly #callIds = new Set<string>();
  /** The positions of the calls that came with no arguments. */
  readonly #blankCalls: number[] = [];
  #isCommentary = false;
  #open: Kind | undefined;
  #openCall = { id: "", name: "" };
  #openText = "";
  #finishReason: FinishReason | null = null;
  #usage: Usage | null = null;
  #rawMessage: unknown = null;
  #raw: unknown = null;
  /** The data of each streamed event. Text weighs less than objects, and few programs ask. */
  readonly rawEvents: string[] = [];

  constructor(
    readonly providerId: string,
    readonly modelId: string,
    public providerModelName: string | undefined,
    private readonly includeThoughts: boolean,
    readonly formattingMode?: FormattingMode,
  ) {}

  /** The finished parts, then any text or thought so far. A call appears once it is complete. */
  get content(): readonly AssistantPart[] {
    return this.#open && this.#open !== "tool_call"
      ? [...this.#parts, this.#openPart()]
      : [...this.#parts];
  }

  get lastPart(): AssistantPart | undefined {
    return this.#parts.at(-1);
  }

  /** Returns the chunk as a reader is to see it, if it is content. */
  add(chunk: Chunk): ContentChunk | undefined {
    // This runs twice for each event of a stream, so the usual chunks come first and pass no other test.
    switch (chunk.type) {
      case "raw_stream_event_chunk":
        this.rawEvents.push(chunk.data);
        break;
      case "text_chunk":
        this.#extend("text", chunk);
        return { contentType: "text", type: chunk.type, delta: chunk.delta };
      case "thought_chunk":
        if (!this.includeThoughts) break;
        this.#extend("thought", chunk);
        return { contentType: "thought", type: chunk.type, delta: chunk.delta };
      case "tool_call_chunk":
        this.#extend("tool_call", chunk);
        return {
          contentType: "tool_call",
          type: chunk.type,
          id: this.#openCall.id,
          delta: chunk.delta,
        };
      case "text_start_chunk":
        this.#isCommentary = chunk.commentary === true;
        return {
          contentType: this.#start("text", chunk),
          type: chunk.type,
          ...(this.#isCommentary && { commentary: true }),
        };
      case "thought_start_chunk":
        if (!this.includeThoughts) break;
        return { contentType: this.#start("thought", chunk), type: chunk.type };
      case "tool_call_start_chunk":
        this.#openCall = { id: this.#distinctId(chunk.id), name: chunk.name };
        return {
          contentType: this.#start("tool_call", chunk),
          type: chunk.type,
          ...this.#openCall,
        };
      case "text_end_chunk":
        return { contentType: this.#end("text", chunk), type: chunk.type };
      case "thought_end_chunk":
        if (!this.includeThoughts) break;
        return { contentType: this.#end("thought", chunk), type: chunk.type };
      case "tool_call_end_chunk":
        return {
          contentType: this.#end("tool_call", chunk),
          type: chunk.type,
          id: this.#openCall.id,
        };
      case "finish_reason_chunk":
        this.#finishReason = chunk.finishReason;
        break;
      case "usage_chunk":
        this.#usage = chunk.usage;
        break;
      case "raw_message_chunk":
        this.#rawMessage = chunk.rawMessage;
        break;
      case "model_name_chunk":
        this.providerModelName = chunk.name;
        break;
      case "raw_reply_chunk":
        this.#raw = chunk.raw;
    }
    return undefined;
  }

  finish(): Reply {
    if (this.#open) this.#misordered("its end");
    if (this.#finishReason === null) return this.#reply(this.#parts, this.#rawMessage);
    // The last call's arguments may parse and still be only their start, and blank ones may have been on their way.
    const last = this.#parts.findLastIndex(({ type }) => type === "tool_call");
    const cut = new Set([...this.#blankCalls, last]);
    return this.#reply(
      this.#parts.map((part, position) => (cut.has(position) ? { ...part, cutOff: true } : part)),
      this.#rawMessage,
    );
  }

  /** What is left of a reply that broke off. None of its calls is kept. */
  salvage(): Reply {
    const parts = this.content.filter(({ type }) => type !== "tool_call");
    return { ...this.#reply(parts, null), finishReason: "interrupted" };
  }

  #reply(parts: readonly AssistantPart[], rawMessage: unknown): Reply {
    const { providerId, modelId, providerModelName, formattingMode } = this;
    return {
      id: this.#callIds.size > 0 ? crypto.randomUUID() : "",
      message: assistant(parts, { providerId, modelId, providerModelName, rawMessage }),
      providerId,
      modelId,
      finishReason: this.#finishReason,
      usage: this.#usage,
      raw: this.#raw,
      ...(formattingMode && { formattingMode }),
    };
  }

  #start<Started extends Kind>(kind: Started, { type }: Chunk): Started {
    if (this.#open || this.#finishReason) this.#misordered(type);
    this.#openText = "";
    this.#open = kind;
    return kind;
  }

  #extend(kind: Kind, { type, delta }: Chunk & { delta: string }): void {
    if (this.#open !== kind) this.#misordered(type);
    this.#openText += delta;
  }

  #end<Ended extends Kind>(
    kind: Ended,
    { type, whole }: Chunk & { whole?: string | undefined },
  ): Ended {
    if (this.#open !== kind) this.#misordered(type);
    this.#openText = whole ?? this.#openText;
    // Reading the text also has V8 join its deltas, which the history would keep at 32 bytes each.
    if (this.#openText.trim() === "" && kind === "tool_call")
      this.#blankCalls.push(this.#parts.length);
    this.#parts.push(Object.freeze(this.#openPart()));
    this.#open = undefined;
    return kind;
  }

  #openPart(): AssistantPart {
    const text = this.#openText;
    if (this.#open === "tool_call")
      return { type: "tool_call", ...this.#openCall, args: text.trim() === "" ? "{}" : text };
    if (this.#open === "thought") return { type: "thought", thought: text };
    return this.#isCommentary ? { type: "text", text, commentary: true } : { type: "text", text };
  }

  #misordered(what: string): never {
    throw new ResponseValidationError(
      `Provider "${this.providerId}" sent ${what} out of order. Each part needs a start chunk, its deltas and an end chunk, before any finish reason.`,
      { provider: this.providerId },
    );
  }

  /** Some servers give no ids, or one id to several calls; outputs could not be told apart. */
  #distinctId(given: string): string {
    let id = given;
    while (!id || this.#callIds.has(id)) id = mintId();
    this.#callIds.add(id);
    return id;
  }
}

/** Nine letters and digits, the only form that every provider accepts. */
function mintId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(9));
  return Array.from(bytes, (byte) => (byte % 36).toString(36)).join("");
}
