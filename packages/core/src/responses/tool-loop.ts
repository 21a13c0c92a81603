import { AbortError, refuseUnknownOptions, underSignals, untilAborted } from "../errors";
import type { ToolCall } from "../messages/content";
import type { ToolOutput } from "../messages/tool-output";
import { EXECUTE_OPTIONS } from "../tools/dispatch";
import { LIMIT_NAMES, type LimitOptions } from "../tools/limits";
import type { ExecuteOptions } from "../tools/policy";
import type { RunBounds } from "../tools/run-bounds";
import type { Tools } from "../tools/toolkit";
import type { ResumeOptions, SendOptions } from "./conversation";

/** What `response.runTools` takes. */
export interface RunToolsOptions<Current>
  extends ExecuteOptions, LimitOptions, Pick<SendOptions, "timeoutMs"> {
  /** Replaces the tools. As a function, it chooses for each request, once the last tools have run. */
  tools?: Tools | ((response: Current) => Tools) | undefined;
}

const RUN_OPTIONS = [...EXECUTE_OPTIONS, ...LIMIT_NAMES, "timeoutMs", "tools"];

export const LOOP = Symbol("loop");
export const SETTLE = Symbol("settle");
export const BEFORE_ROUND = Symbol("before round");

export interface Looping<Current> {
  readonly [LOOP]: { reached: Current };
  /** Waits for the whole reply, where it is streamed. */
  [SETTLE]?(signal: AbortSignal | undefined): Promise<unknown>;
  /** Applies the limits, and throws if they allow no further round. */
  [BEFORE_ROUND](limits: LimitOptions): void;
  readonly toolCalls: readonly ToolCall[];
  executeTools(options: ExecuteOptions): Promise<ToolOutput[]>;
  resume(outputs: ToolOutput[], options: ResumeOptions): Promise<Current>;
}

const ignore = (): void => undefined;

/** The `runTools` of one response, streamed or not. */
export class ToolLoop<Current extends Looping<Current>> {
  #running: Promise<void> | undefined;

  /** @param reached How far it has got, so that running it again does not have the model act again. */
  constructor(public reached: Current) {}

  /** @param stream The signal of the stream that it starts from. */
  async run(
    options: RunToolsOptions<Current>,
    bounds: RunBounds,
    stream?: AbortSignal,
  ): Promise<Current> {
    refuseUnknownOptions("runTools()", options, RUN_OPTIONS);
    return underSignals([...bounds.admit(options.signal), stream], (signal) =>
      this.#takeTurn({ ...options, signal }),
    );
  }

  async #takeTurn(options: RunToolsOptions<Current>): Promise<Current> {
    // One loop at a time, each under its own options.
    while (this.#running && !options.signal?.aborted)
      await untilAborted(this.#running, options.signal, ignore);
    if (this.#running) throw new AbortError(options.signal!);
    const loop = this.#repeat(options).finally(() => (this.#running = undefined));
    this.#running = loop.then(ignore, ignore);
    return loop;
  }

  async #repeat({ approve, tools, ...shared }: RunToolsOptions<Current>): Promise<Current> {
    for (;;) {
      // The app may have gone on from an error's response.
      while (this.reached[LOOP].reached !== this.reached) this.reached = this.reached[LOOP].reached;
      const response = this.reached;
      await response[SETTLE]?.(shared.signal);
      if (response.toolCalls.length === 0) return response;
      // Throws now, rather than after running tools whose outputs could not be sent.
      response[BEFORE_ROUND](shared);
      const outputs = await response.executeTools({
        approve,
        ctx: shared.ctx,
        signal: shared.signal,
      });
      const next = await response.resume(outputs, {
        ...shared,
        tools: typeof tools === "function" ? tools(response) : tools,
      });
      // A stream that breaks is not a point to go on from.
      await next[SETTLE]?.(shared.signal);
      this.reached = response[LOOP].reached = next;
    }
  }
}
