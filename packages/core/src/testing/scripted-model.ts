import { INHERIT_RETRIES } from "../conversation/keys";
import { Model, withRetry } from "../conversation/model";
import type { RetryConfig } from "../conversation/retry";
import { processEnvironment } from "../environment/process";
import { UsageError } from "../errors";
import type { ToolOutput } from "../messages/tool-output";
import type { Emit, Params, ProviderRequest } from "../providers/provider";
import { STAND_IN, type StandIn } from "../providers/registry";
import { systemTexts } from "../providers/shared/history";
import { play, type Turn } from "./turn";

/** What a scripted model was sent, with the usual things to assert on picked out. */
export interface SentRequest extends ProviderRequest {
  /** The system messages' text. */
  readonly system: string;
  /** The last message's text. */
  readonly text: string;
  /** The last message's tool outputs. `modelText` is what a model would read. */
  readonly toolOutputs: readonly ToolOutput[];
  /** The names of the tools on offer. */
  readonly toolNames: readonly string[];
}

type Outcome = string | Turn | Error;

/** What happens at one request: a text, a turn, an error to throw, or a function that gives one of those. */
export type Step = Outcome | ((request: SentRequest) => Outcome | Promise<Outcome>);

/** A scripted model's params, and how it is retried. */
export interface ScriptOptions extends Params {
  /** Further tries after a fault, where the call sets none. Defaults to 2, as for a real provider. */
  maxRetries?: number;
}

let count = 0;

/** A model that plays a script, one step for each request, and records what it is sent. */
export class ScriptedModel extends Model {
  readonly [STAND_IN]: StandIn[typeof STAND_IN];
  readonly #steps: readonly Step[] | Exclude<Step, Outcome>;
  readonly #requests: SentRequest[] = [];
  #lastFault: Turn | undefined;

  constructor(
    steps: readonly Step[] | ((request: SentRequest) => Outcome | Promise<Outcome>),
    { maxRetries, ...params }: ScriptOptions = {},
  ) {
    const modelName = `model-${++count}`;
    super(`scripted/${modelName}`, params);
    if (!Array.isArray(steps) && typeof steps !== "function")
      throw new UsageError(
        'scriptedModel needs a list of turns, such as ["Hello."], or one function that answers every request.',
      );
    this.#steps = steps;
    this[STAND_IN] = {
      provider: {
        id: "scripted",
        formattingModes: () => ["strict"],
        send: (request, emit) => this.#answer(request, emit),
      },
      maxRetries,
      maxPauseMs: 0,
      // A script that has thoughts means them to be seen.
      includeThoughts: true,
    };
    processEnvironment.ownRoutes.set(this.modelId, { ...this[STAND_IN], modelName });
  }

  /** Every request so far, retries included. */
  get requests(): readonly SentRequest[] {
    return [...this.#requests];
  }

  /** The latest request. Throws if there has been none. */
  get lastRequest(): SentRequest {
    const request = this.#requests.at(-1);
    if (request) return request;
    throw new UsageError(
      "The scripted model has had no request. Await the call, and make it inside llm.withModel(model, …).",
    );
  }

  /** How many steps of the list have not been played. */
  get remaining(): number {
    return typeof this.#steps === "function"
      ? 0
      : Math.max(this.#steps.length - this.#requests.length, 0);
  }

  /** A scripted outage must not end in a request to a real provider. */
  override [INHERIT_RETRIES](config: RetryConfig | undefined): Model {
    const fallbackModels = config?.fallbackModels.map((each) =>
      each instanceof ScriptedModel ? each : this,
    );
    return withRetry(this, config && { ...config, fallbackModels: fallbackModels! });
  }

  async #answer(request: ProviderRequest, emit: Emit): Promise<void> {
    const sent = describe(request);
    const position = this.#requests.push(sent);
    const steps = this.#steps;
    // A fault at the end goes on through the retries, as an outage does.
    const step = typeof steps === "function" ? steps : (steps[position - 1] ?? this.#lastFault);
    if (step === undefined) {
      throw new UsageError(
        `The scripted model got request ${position}, but its script ends at ${steps.length}. Add a turn. The request ended in: ${JSON.stringify((sent.toolOutputs.map(({ modelText }) => modelText).join("\n") || sent.text).slice(0, 500))}`,
      );
    }
    const outcome = typeof step === "function" ? await step(sent) : step;
    if (outcome == null)
      throw new UsageError(
        `The script's function gave no turn for request ${position}. Return a text, a turn or an error.`,
      );
    // Not instanceof, since Jest gives tests an Error class of their own.
    const turn: Turn =
      typeof outcome === "string"
        ? { text: outcome }
        : "stack" in outcome
          ? { error: outcome as Error }
          : (outcome as Turn);
    this.#lastFault = turn.error && turn;
    return play(turn, request, emit);
  }
}

function describe(request: ProviderRequest): SentRequest {
  const parts = [request.messages.at(-1)!.content].flat();
  return {
    ...request,
    system: systemTexts(request).join("\n\n"),
    text: parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n"),
    toolOutputs: parts.filter((part) => part.type === "tool_output"),
    toolNames: request.tools.map(({ name }) => name),
  };
}

/**
 * Makes a model that plays these steps, one for each request. Run the code under test inside
 * `llm.withModel(model, …)`, or make it the provider of `ToolscopeModule`. One function in place of
 * the list answers every request.
 */
export function scriptedModel(...args: ConstructorParameters<typeof ScriptedModel>): ScriptedModel {
  return new ScriptedModel(...args);
}
