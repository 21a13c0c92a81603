import { messageOf, ToolExecutionError, type ToolNotFoundError } from "../errors";
import { exceedsBytes } from "../schema/parse-arguments";
import { Declared } from "../schema/declared";
import type { Signature } from "../schema/signature";
import { modelViewOf, resultJson, toJson } from "../schema/to-json";
import type { ToolCall } from "./content";
import type { Image } from "./media";
import { splitImages } from "./result-images";
import { loadError, type SavedError, saveError } from "./saved-error";

const MAX_RESULT_BYTES = 1024 * 1024;
const NO_IMAGES: readonly Image[] = Object.freeze([]);
// JSON.parse moves such keys to the front of their object.
const INTEGER_KEY = /"\d+":/;
/** The key under which `outputOf` gives the constructor the tool's return type. */
const DECLARED = Symbol("declared");
/** By result and tool name, so that an output which middleware makes anew is held to the same type. */
const declaredFor = new WeakMap<object, Map<string, Declared>>();

export interface ToolOutputInit<Result = unknown> {
  /** The id of the call that this answers. */
  readonly id: string;
  readonly name: string;
  readonly result: Result;
  readonly error?: ToolExecutionError | ToolNotFoundError | SavedError | null;
  /** What the model is sent, where that is not `result`. */
  readonly modelText?: string | undefined;
}

/** The outcome of one tool call. */
export class ToolOutput<Result = unknown> {
  readonly type = "tool_output";
  /** The id of the call that this answers. */
  readonly id: string;
  readonly name: string;
  /** What the tool returned, whole. Where it failed, the notice that the model gets. */
  readonly result: Result | string;
  /** Why the call failed, or null. It is for the app and is never sent. */
  readonly error: ToolExecutionError | ToolNotFoundError | null;
  /** What may be seen of the result, as text, fixed when the tool returned. */
  readonly #text: string;
  readonly #isJson: boolean = false;
  readonly #modelText: string;
  readonly #images: readonly Image[] = NO_IMAGES;

  constructor(init: ToolOutputInit<Result | string>) {
    const { id, name, result } = init;
    let { error = null, modelText } = init;
    const declared =
      (init as { [DECLARED]?: Declared })[DECLARED] ??
      declaredFor.get(result as object)?.get(name) ??
      Declared.ANY;
    this.id = id;
    this.name = name;
    this.result = result;
    let isNarrowed = !declared.isAny;
    try {
      const view = declared.isNothing ? undefined : modelViewOf(result);
      const { json, isWhole } =
        view === undefined ? resultJson(result, declared) : { json: view, isWhole: true };
      if (isWhole) isNarrowed = false;
      this.#text = json;
      this.#isJson = view === undefined;
      // Images are taken from the filtered text, so that one which the return type hides is not sent.
      const split = this.#isJson && splitImages(result) && splitImages(JSON.parse(this.#text));
      if (split) {
        this.#images = split.images;
        modelText ??= modelViewOf(split.rest) ?? toJson(split.rest);
      }
    } catch (cause) {
      this.#text = `Tool "${name}" ran, but its result could not be written as JSON.`;
      error ??= new ToolExecutionError(name, `${this.#text} ${messageOf(cause)}`, {
        cause,
        started: true,
      });
    }
    if (isNarrowed) remember(result, name, declared);
    const text = modelText ?? this.#text;
    this.#modelText = exceedsBytes(text, MAX_RESULT_BYTES)
      ? `Tool "${name}" ran, but its result was too large to send (over ${MAX_RESULT_BYTES} bytes). Ask it for less.`
      : text;
    this.error = error && "kind" in error ? loadError(error, name, this.#modelText) : error;
    Object.freeze(this);
  }

  /** Another name for `result`. */
  get value(): Result | string {
    return this.result;
  }

  /** What the tool returned. Throws `error` if the call failed. */
  get output(): Result {
    if (this.error) throw this.error;
    return this.result as Result;
  }

  /** Exactly what the model is sent. It is fixed when the tool returns. */
  get modelText(): string {
    return this.#modelText;
  }

  /** The images in the result, which the model is sent beside `modelText`. */
  get images(): readonly Image[] {
    return this.#images;
  }

  /** The form in which it is saved: what the model may see of the result, and no exception text. */
  toJSON(): ToolOutputInit & { readonly type: "tool_output" } {
    const result: unknown = this.#isJson ? JSON.parse(this.#text) : this.#text;
    const followsFromResult =
      this.#modelText === this.#text &&
      this.#isJson === (typeof result !== "string") &&
      !(this.#isJson && INTEGER_KEY.test(this.#text) && JSON.stringify(result) !== this.#text);
    const { type, id, name, error } = this;
    return {
      type,
      id,
      name,
      result,
      error: error && saveError(error),
      modelText: followsFromResult ? undefined : this.#modelText,
    };
  }
}

/** The output of a tool that has returned. */
export function outputOf(
  { id, name }: ToolCall,
  result: unknown,
  signature: Omit<Signature, "bindings">,
): ToolOutput {
  const init = { id, name, result, [DECLARED]: Declared.by(signature.result) };
  return new ToolOutput(init);
}

function remember(result: unknown, name: string, declared: Declared): void {
  if (typeof result !== "object" || result === null) return;
  const byName = declaredFor.get(result) ?? new Map<string, Declared>();
  declaredFor.set(result, byName.set(name, declared));
}
