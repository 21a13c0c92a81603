import { refuseUnknownOptions, UsageError } from "../errors";

/**
 * Carries the app's dependencies to tools. A tool's first parameter of this type is filled in by
 * Toolscope and is never shown to the model.
 */
export class Context<Deps = unknown> {
  /** How the compiler recognises this type. It does not exist at run time. */
  declare readonly "~toolscope"?: "context";
  readonly deps: Deps;

  constructor(options: { deps: Deps }) {
    refuseUnknownOptions("llm.Context", options, ["deps"]);
    this.deps = options.deps;
  }

  /** In a tool, this aborts when the tool's time is up. Pass it to `fetch` and the like. */
  get signal(): AbortSignal {
    return new AbortController().signal;
  }
}

const EMPTY_CONTEXT = Object.defineProperty(new Context({ deps: undefined }), "deps", {
  get(): never {
    throw new UsageError(
      "A tool read ctx.deps, but its call was given no context. Pass { ctx: new llm.Context({ deps }) }.",
    );
  },
});

/** The context of one tool run. It is made on demand, since most tools take none. */
export class RunScope {
  #controller: AbortController | undefined;

  constructor(private readonly callContext: Context = EMPTY_CONTEXT) {}

  context(): Context {
    // Inheriting keeps the members of a Context subclass.
    return Object.create(this.callContext, {
      signal: { get: (): AbortSignal => (this.#controller ??= new AbortController()).signal },
    }) as Context;
  }

  abort(reason: unknown): void {
    (this.#controller ??= new AbortController()).abort(reason);
  }
}
