import {
  type CallHandler,
  type ExecutionContext,
  Inject,
  Injectable,
  type NestInterceptor,
} from "@nestjs/common";
import type { ContextId } from "@nestjs/core";
import { ExecutionContextHost } from "@nestjs/core/helpers/execution-context-host.js";
import { finalize, isObservable, map, Observable } from "rxjs";
import { checkOptions, optionRules } from "toolscope/integration";
import { Application } from "./application";
import { scopes } from "./open-applications";
import { Scope } from "./scope";

/** What a job stands in for. */
export interface RunOptions {
  /** What guards get as the HTTP request, and request-scoped providers as `REQUEST`. */
  request?: object | undefined;
  /** One that you have resolved providers with, so that tools get the same instances. */
  contextId?: ContextId | undefined;
}

/** Gives code outside a request, such as a job or a script, what a request has. */
@Injectable()
export class ToolscopeService {
  constructor(@Inject(Application) private readonly application: Application) {}

  /** Runs `fn` with this application's providers, middleware, tools and guards. */
  run<Result>(options: RunOptions, fn: () => Result): Result {
    checkOptions("ToolscopeService.run()", options, {
      request: optionRules.record,
      contextId: optionRules.record,
    });
    const { request, contextId } = options;
    const incoming = request && new ExecutionContextHost([request]);
    return scopes.run(new Scope(this.application, incoming, contextId), fn);
  }
}

@Injectable()
export class ScopeInterceptor implements NestInterceptor {
  constructor(@Inject(Application) private readonly application: Application) {}

  intercept(context: ExecutionContext, next: CallHandler<unknown>): Observable<unknown> {
    const scope = new Scope(this.application, context);
    const inScope = (source: () => Observable<unknown>): Observable<unknown> =>
      new Observable((subscriber) => scopes.run(scope, () => source().subscribe(subscriber)));
    return inScope(() => next.handle()).pipe(
      // Nest 11 subscribes to an @Sse route's observable later, and elsewhere.
      map((result) => (isObservable(result) ? inScope(() => result) : result)),
      finalize(() => (scope.isHandled = true)),
    );
  }
}
