import { Inject, Injectable } from "@nestjs/common";
import type { ContextId } from "@nestjs/core";
import { ExecutionContextHost } from "@nestjs/core/helpers/execution-context-host.js";
import { llm } from "toolscope";
import { checkOptions, optionRules } from "toolscope/integration";
import { Application } from "./application";
import { ambientScopes, ownScopes, scopeOf } from "./requests";
import { Scope } from "./scope";

/** On whose behalf calls and tools run. */
export interface RunOptions {
  /** A route's request, or an object that guards and request-scoped providers get in its place. */
  request?: object | undefined;
  /** One that you have resolved providers with, so that tools get the same instances. */
  contextId?: ContextId | undefined;
}

/** What `ToolscopeService.context` takes. */
export interface ContextOptions<Deps> extends RunOptions {
  request: object | undefined;
  deps: Deps;
  signal?: AbortSignal | undefined;
}

const RUN_RULES = { request: optionRules.record, contextId: optionRules.record };

/** Tells calls and tools which request they belong to. */
@Injectable()
export class ToolscopeService {
  constructor(@Inject(Application) private readonly application: Application) {}

  /** A context whose calls and tools belong to this request, wherever and whenever they run. */
  context<Deps>(options: ContextOptions<Deps>): llm.Context<Deps> {
    const { anything } = optionRules;
    checkOptions("ToolscopeService.context()", options, {
      ...RUN_RULES,
      deps: anything,
      signal: anything,
    });
    const { request, deps, signal } = options;
    if (!request)
      throw new llm.UsageError(
        "ToolscopeService.context() was given no request. Give it { request, deps }.",
      );
    const ctx = new llm.Context({ deps, signal });
    ownScopes.set(ctx, this.#scopeFor(options));
    return ctx;
  }

  /**
   * Runs `fn` with this application's providers and middleware. The calls that it makes before its
   * first `await` belong to the request; for later ones, use `context`.
   */
  run<Result>(options: RunOptions, fn: () => Result): Result {
    checkOptions("ToolscopeService.run()", options, RUN_RULES);
    const job = new Scope(this.application);
    job.granted = this.#scopeFor(options);
    try {
      return ambientScopes.run(job, fn);
    } finally {
      // From here on, a queue that `fn` has woken may run other users' tasks in its async context.
      job.granted = undefined;
    }
  }

  #scopeFor({ request, contextId }: RunOptions): Scope {
    const route = contextId ? undefined : scopeOf([request]);
    if (route?.application === this.application) return route;
    return new Scope(this.application, request && new ExecutionContextHost([request]), contextId);
  }
}
