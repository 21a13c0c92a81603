// How a store of chats goes on with a conversation whose history it keeps itself.
import type { BaseResponse } from "../conversation/base-response";
import { type Carried, firstRequest, type Start } from "../conversation/conversation";
import { TURN } from "../conversation/keys";
import { loadTurn } from "../conversation/load";
import type { RequestOptions } from "../conversation/options";
import { LiveReply } from "../conversation/streaming/live-reply";
import { STREAMED, type StreamResponse } from "../conversation/streaming/stream-response";
import type { Middleware } from "../environment/middleware";
import { toMessages } from "../messages/conversation";
import type { Message } from "../messages/message";
import type { SavedResponse } from "../saving/form";
import { readSaved } from "../saving/read";
import { type Toolkit, toolkitOf } from "../tools/toolkit";
import type { LazyResponse, PendingResponse, Prepared } from "./lazy-response";

/** A saved response without its history, so that its size does not grow with a chat's. */
export type Checkpoint = Omit<SavedResponse, "messages">;

/** What a chat adds to one run of a call. */
export interface ChatAdditions {
  /** The whole history, in the place of the prompt's own messages. */
  readonly messages: readonly Message[];
  readonly middleware: Middleware;
}

/** A call whose prompt, model and tools are worked out, and which has not been sent. */
export class ChatCall {
  readonly toolkit: Toolkit;
  readonly #prepared: Prepared;
  readonly #start: Start;

  private constructor(
    /** The prompt's own messages. */
    readonly messages: readonly Message[],
    prepared: Prepared,
  ) {
    this.#prepared = prepared;
    this.#start = { ...prepared.start, isChat: true };
    this.toolkit = toolkitOf(prepared.options.tools);
  }

  /** Waits for the call's guards, body and tools. */
  static async from(pending: PendingResponse): Promise<ChatCall> {
    const lazy = pending as LazyResponse;
    const rendered = await lazy.render();
    return new ChatCall(toMessages(rendered.content), await rendered.prepare(lazy));
  }

  /** Sends a history, and gives the reply as soon as it starts. */
  async stream(
    added: ChatAdditions & { readonly carried: Carried; readonly signal: AbortSignal },
  ): Promise<StreamResponse> {
    const { messages, carried, signal } = added;
    const options = this.#optionsWith(added);
    options.signal ??= signal;
    const start = { ...this.#start, carried };
    return STREAMED.send(firstRequest(this.#prepared.model, messages, options, start));
  }

  /** Goes on from a pause. It throws `RestoreError` if the tool of an open call has changed. */
  async load(checkpoint: Checkpoint, added: ChatAdditions): Promise<StreamResponse> {
    const form = readSaved({ ...checkpoint, messages: added.messages }, {});
    const settings = { acceptToolChanges: false, usesCurrent: true };
    const { model } = this.#prepared;
    const turn = await loadTurn(form, () => model, this.#optionsWith(added), this.#start, settings);
    // So that its sub-agents stream too.
    turn.live = LiveReply.of(turn.reply!.message);
    return STREAMED.viewOf(turn);
  }

  #optionsWith({ middleware }: ChatAdditions): RequestOptions {
    const { options } = this.#prepared;
    return { ...options, tools: this.toolkit, middleware: [...options.middleware!, middleware] };
  }
}

/** What `ChatCall.load` needs of a paused response. */
export function checkpointOf(response: BaseResponse<unknown>): Checkpoint {
  const { messages: _history, tools, ...saved } = response.toJSON();
  const called = new Set(response.toolCalls.map(({ name }) => name));
  return { ...saved, tools: tools.filter(({ name }) => called.has(name)) };
}

/** What a conversation that goes on from this response's messages has to be given besides. */
export function carriedBy(response: BaseResponse<unknown>): Carried {
  const { round, conversation } = response[TURN];
  const { shortening } = conversation;
  const unknownWrites = round?.unknownWrites() ?? conversation.unknownWrites;
  return { unknownWrites, ...(shortening && { shortening }) };
}
