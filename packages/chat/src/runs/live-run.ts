import { llm } from "toolscope";
import { type ChatCall, gate } from "toolscope/integration";
import { closing, closingOutputs } from "../log/closing";
import type { Exchange } from "../log/exchange";
import type { Approval, Entry } from "../log/form";
import { historyOf } from "../log/history";
import type { Journal } from "../log/journal";
import type { Transcript } from "../log/transcript";
import { FAILED, failedEnd } from "./failures";
import { Feed } from "./feed";
import { Recorder } from "./recorder";
import { RefusalSearch } from "./refusals";

/** A run whose message or decisions are stored, and whose lease is taken. */
export interface Admitted {
  readonly transcript: Transcript;
  readonly journal: Journal;
  readonly call: ChatCall;
  /** The messages that go before the history. */
  readonly opening: readonly llm.Message[];
  /** Its signal is the one in the agent's context. */
  readonly controller: AbortController;
}

/** A run of a chat in this process, from its first request until its end is stored. */
export class LiveRun {
  readonly feed: Feed;
  /** It rejects if the model never began to reply. */
  readonly started: Promise<llm.Run<llm.StreamResponse>>;
  /** Resolves once the lease is given up. It has the error, if the end could not be stored. */
  readonly stored: Promise<{ readonly error: unknown } | undefined>;
  readonly #exchange: Exchange;
  readonly #recorder: Recorder;
  readonly #ended = gate();
  #end: llm.RunEnd | undefined;
  #run: llm.Run<llm.StreamResponse> | undefined;
  #mustStop = false;
  #flushing: NodeJS.Immediate | undefined;

  constructor(
    private readonly admitted: Admitted,
    pollMs: number,
    private readonly report: (error: unknown) => void,
  ) {
    const { transcript, call } = admitted;
    this.#exchange = transcript.latest!;
    this.feed = new Feed(transcript.exchanges);
    this.#recorder = new Recorder(transcript, call.toolkit, {
      record: (entry) => this.#record(entry),
      show: (update) => this.feed.push(update),
    });
    if (admitted.journal.mustStop) this.stop();
    this.started = this.#start();
    this.stored = this.#finish(setInterval(() => this.#keepAlive(), pollMs));
  }

  get holder(): string {
    return this.admitted.journal.holder;
  }

  /** Aborts the run as soon as no write is running, so that no write's outcome is left unknown. */
  stop(): void {
    this.#mustStop = true;
    if (this.#recorder.runningWrites.size > 0) return;
    this.admitted.controller.abort();
    this.#run?.abort();
  }

  async #start(): Promise<llm.Run<llm.StreamResponse>> {
    const { call, transcript, controller } = this.admitted;
    const middleware = this.#middleware();
    const stream =
      (await this.#loadPause(middleware)) ??
      (await call.stream({
        messages: this.#messages(),
        carried: transcript.carried,
        signal: controller.signal,
        middleware,
      }));
    this.#run = stream.run();
    if (this.#mustStop) this.stop();
    return this.#run;
  }

  /** The paused response, with its answers. Undefined if the model is to be asked instead. */
  async #loadPause(middleware: llm.Middleware): Promise<llm.StreamResponse | undefined> {
    const { pause, asked } = this.#exchange;
    if (!pause) return undefined;
    try {
      const messages = this.#messages();
      const stream = await this.admitted.call.load(pause.checkpoint, { messages, middleware });
      for (const { answer } of asked) {
        if (answer?.approved) stream.approve(answer.id);
        else if (answer) stream.deny(answer.id, answer.reason);
      }
      return stream;
    } catch (error) {
      if (!(error instanceof llm.RestoreError || error instanceof llm.UsageError)) throw error;
      // What was approved is not what would run now, so the model has to propose it again.
      const reason = "the tools, or who may use them, have changed since it was proposed.";
      for (const entry of closingOutputs(this.#exchange, reason)) this.#record(entry);
      return undefined;
    }
  }

  #messages(): llm.Message[] {
    return [...this.admitted.opening, ...historyOf(this.admitted.transcript.exchanges)];
  }

  /** No request and no tool starts before all that led to it is stored. */
  #middleware(): llm.Middleware {
    const search = new RefusalSearch((omission) => this.#record({ type: "omission", omission }));
    return {
      request: async (request, next) => {
        await this.#flush();
        if (request.run.isSubAgent || request.purpose === "summary") return next();
        const newest = this.#exchange.latestReply() ? 0 : (this.#exchange.user.sent?.length ?? 1);
        return search.send(request, newest, next);
      },
      tool: async (attempt, next) => {
        await this.#flush();
        const fromClient = this.#recorder.callOf(attempt)?.answer?.output;
        return fromClient ? new llm.ToolOutput(fromClient) : next();
      },
      // The model, and so the browser, is told only that the tool has failed.
      onToolError: (error) => {
        if (error.name === "ToolExecutionError" && "started" in error) this.report(error);
      },
      onEvent: (event, run) => {
        if (this.#end ?? run.isSubAgent) return;
        this.#recorder.read(event);
        if (this.#mustStop) this.stop();
        if (event.type !== "run_end") return;
        this.#end = event;
        this.#ended.open();
      },
    };
  }

  #record(entry: Entry): void {
    this.admitted.transcript.add(entry);
    this.admitted.journal.add(entry);
    this.feed.push(entry);
    this.#flushing ??= setImmediate(() => void this.#flush().catch(() => this.stop()));
  }

  async #flush(): Promise<void> {
    clearImmediate(this.#flushing);
    this.#flushing = undefined;
    await this.admitted.journal.flush();
    if (this.admitted.journal.mustStop) this.stop();
  }

  #keepAlive(): void {
    const { journal } = this.admitted;
    this.feed.wake();
    journal.keepAlive().then(
      () => journal.mustStop && this.stop(),
      () => this.stop(),
    );
  }

  /** The last entries are shown only once they are stored, so that a browser's next request finds the chat free. */
  async #finish(timer: NodeJS.Timeout): Promise<{ error: unknown } | undefined> {
    const { transcript, journal } = this.admitted;
    try {
      await this.started.then(
        () => this.#ended.passed,
        (error: unknown) => (this.#end = { type: "run_end", status: "failed", error }),
      );
      const entries = this.#lastEntries();
      clearInterval(timer);
      clearImmediate(this.#flushing);
      for (const entry of entries) journal.add(entry);
      const isClient = ({ call }: Approval): boolean =>
        this.#exchange.calls.get(call)!.role === "client";
      const awaitsClient = entries.some(
        (each) => each.type === "pause" && each.approvals.some(isClient),
      );
      await journal.release({ awaitsClient: awaitsClient || undefined });
      for (const entry of entries) {
        transcript.add(entry);
        this.feed.push(entry);
      }
      return undefined;
    } catch (error) {
      this.report(error);
      this.feed.push({ type: "end", status: "failed", notice: FAILED });
      return { error };
    } finally {
      clearInterval(timer);
      this.feed.close();
    }
  }

  #lastEntries(): Entry[] {
    const { status, error } = this.#end!;
    const response = this.#run?.response;
    if (status === "done") return closing(this.#exchange, "its result was lost.", { status });
    if (status === "paused" && !this.#mustStop) return [this.#recorder.pause(response!)];

    const partial = response ? this.#recorder.unfinishedReply(response) : [];
    if (status !== "failed" || error instanceof llm.AbortError)
      return [...partial, ...closing(this.#exchange, "the user stopped.", { status: "aborted" })];
    this.report(error);
    const end = failedEnd(error, this.#exchange);
    return [...partial, ...closing(this.#exchange, "the run has failed.", end)];
  }
}
