import { createParser, type EventSourceParser } from "eventsource-parser";
import { ConnectionError, LLMError, ResponseValidationError } from "../../errors";
import { JsonSource } from "../../schema/exact-numbers";
import { isRecord } from "../../schema/json-schema";
import { parseJson } from "../../schema/json-text";
import type { Endpoint } from "../http/endpoint";
import type { ReplyHead } from "../http/exchange";
import { statusError } from "../http/status-errors";
import type { ProviderRequest } from "../provider";
import type { Decoder } from "./decoder";
import { readFailure, ReportedFailure } from "./failures";

// The limit on bytes does not bound what tiny pieces cost. No model writes this many.
const MAX_EVENTS = 500_000;
const MAX_LINES_PER_EVENT = 100_000;
// Making a decoder costs more than decoding a usual reply.
const WHOLE_UTF8 = new TextDecoder();

/** Reads one HTTP reply: an error, a JSON body or server-sent events. Whatever it throws ends the exchange. */
export class ReplyReader {
  /** A stream is decoded as it comes, and any other reply at its end. */
  #utf8: InstanceType<typeof TextDecoder> | undefined;
  readonly #pieces: Uint8Array[] = [];
  #head!: ReplyHead;
  #events: EventSourceParser | undefined;
  #eventCount = 0;
  #linesSinceEvent = 0;
  #isEnding = false;
  /** In a stream, the lines that are not events: some servers put a JSON reply there. */
  #text = "";
  /** The parser gets only whole lines, since it throws away a part of one that is not an event's. */
  #partialLine = "";

  constructor(
    private readonly endpoint: Endpoint,
    private readonly request: ProviderRequest,
    private readonly decoder: Decoder,
  ) {}

  head(head: ReplyHead): void {
    this.#head = head;
    if (!this.request.stream || head.status >= 300) return;
    this.#events = createParser({
      onEvent: ({ data }) => this.#onEvent(data),
      onError: ({ line }) => (this.#text += `${line}\n`),
    });
    this.decoder.writer.emit({ type: "stream_open_chunk" });
  }

  data(bytes: Uint8Array): Promise<void> | undefined {
    if (this.#events)
      this.#feed(this.#events, (this.#utf8 ??= new TextDecoder()).decode(bytes, { stream: true }));
    else this.#pieces.push(bytes);
    return this.decoder.writer.takeBackPressure();
  }

  end(): void {
    this.#isEnding = true;
    // A last event may lack its blank line.
    this.#events?.feed(`${this.#partialLine}\n\n`);
    const text = this.#events ? this.#text : decodeWhole(this.#pieces);
    const json = parse(text);
    if (this.#head.status >= 300 || json?.error) throw this.#failure(json, text);

    const sawEvent = this.#eventCount > 0;
    if (sawEvent && !this.decoder.isComplete) throw this.#cutShort();
    const isStartOfEvent = (): boolean =>
      ["data:", "event:"].some((field) => field.startsWith(text.trim()));
    if (this.#events && !sawEvent && isStartOfEvent()) throw this.#cutShort();
    try {
      if (!sawEvent) this.decoder.whole(json as never, new JsonSource(text, json));
      this.decoder.end();
    } catch (thrown) {
      throw this.#undecodable(text, thrown);
    }
    if (!this.request.stream) this.decoder.writer.emit({ type: "raw_reply_chunk", raw: json });
  }

  #feed(events: EventSourceParser, text: string): void {
    const before = this.#eventCount;
    const end = text.lastIndexOf("\n") + 1 || text.lastIndexOf("\r") + 1;
    if (end > 0) {
      // Only the first line is joined, since joining copies.
      const first = text.indexOf("\n") + 1 || end;
      events.feed(this.#partialLine + text.slice(0, first));
      events.feed(text.slice(first, end));
    }
    this.#partialLine = end > 0 ? text.slice(end) : this.#partialLine + text;
    this.#linesSinceEvent = this.#eventCount > before ? 0 : this.#linesSinceEvent + linesIn(text);
    if (this.#eventCount > MAX_EVENTS) throw this.endpoint.tooMuch(`${MAX_EVENTS} events`);
    if (this.#linesSinceEvent > MAX_LINES_PER_EVENT)
      throw this.endpoint.tooMuch(`${MAX_LINES_PER_EVENT} lines with no event`);
  }

  #onEvent(data: string): void {
    this.#eventCount++;
    if (data === "[DONE]") return this.decoder.done?.();
    if (data === "") return;
    const json = parse(data);
    if (!json && this.#isEnding) throw this.#cutShort();
    if (json?.error || json?.type === "error") throw this.#failure(json, data);
    try {
      this.decoder.event(json as never, new JsonSource(data, json));
    } catch (thrown) {
      throw this.#undecodable(data, thrown);
    }
    if (json) this.decoder.writer.emit({ type: "raw_stream_event_chunk", data });
  }

  #undecodable(text: string, thrown: unknown): Error {
    if (thrown instanceof LLMError) return thrown;
    if (thrown instanceof ReportedFailure) return this.#failure({ error: thrown.reported }, text);
    const { address, provider } = this.endpoint;
    const found = this.endpoint.secretsOf(this.request).redact(summarize(text), 200);
    return new ResponseValidationError(
      `${address} did not answer in the provider's protocol, but with: ${found}. Check that the baseUrl is the API's, as the vendor's SDK takes it.`,
      { provider },
    );
  }

  #failure(json: unknown, text: string): Error {
    const { status } = this.#head;
    const failure = readFailure(json);
    const reported = {
      ...failure,
      status: status >= 300 ? status : failure.status,
      message: failure.message ?? summarize(text),
    };
    return statusError(this.endpoint, this.request, reported, this.#head);
  }

  #cutShort(): Error {
    const { address, provider } = this.endpoint;
    return new ConnectionError(
      `The stream from ${address} ended before the reply did. Send the request again.`,
      { provider },
    );
  }
}

function parse(text: string): Record<string, unknown> | undefined {
  const json = parseJson(text);
  return isRecord(json) ? json : undefined;
}

function decodeWhole(pieces: readonly Uint8Array[]): string {
  if (pieces.length === 1) return WHOLE_UTF8.decode(pieces[0]);
  const utf8 = new TextDecoder();
  return pieces.map((piece) => utf8.decode(piece, { stream: true })).join("") + utf8.decode();
}

function linesIn(text: string): number {
  return text.match(/\r\n?|\n/g)?.length ?? 0;
}

function summarize(text: string): string {
  if (/^\s*</.test(text))
    return "an HTML page, so a proxy or a web site answered in place of the API";
  return text.trim() || "an empty body";
}
