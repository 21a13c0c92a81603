import type { IncomingMessage } from "node:http";
import {
  type CallHandler,
  type ExecutionContext,
  Inject,
  Injectable,
  type NestInterceptor,
} from "@nestjs/common";
import { finalize, isObservable, map, Observable } from "rxjs";
import { isRecord } from "toolscope/integration";
import { Application } from "./application";
import { requestOf } from "./execution-context";
import { ambientScopes, ownScopes } from "./requests";
import { Scope } from "./scope";

/** Gives each route's request a scope. */
@Injectable()
export class ScopeInterceptor implements NestInterceptor {
  constructor(@Inject(Application) private readonly application: Application) {}

  intercept(context: ExecutionContext, next: CallHandler<unknown>): Observable<unknown> {
    const scope = new Scope(this.application, context);
    const request = requestOf(context) as { raw?: unknown; req?: unknown } | undefined;
    // Fastify and GraphQL each wrap another request.
    const inner =
      context.getType() === "http"
        ? request?.raw
        : context.getType<string>() === "graphql" && request?.req;
    for (const each of [request, inner]) if (isRecord(each)) ownScopes.set(each, scope);
    scope.claimServices();
    if (context.getType() === "http") keepAddress(request as Partial<IncomingMessage>);

    const inScope = (source: () => Observable<unknown>): Observable<unknown> =>
      new Observable((subscriber) =>
        ambientScopes.run(scope, () => source().subscribe(subscriber)),
      );
    return inScope(() => next.handle()).pipe(
      // Nest 11 subscribes to an @Sse route's observable later, and elsewhere.
      map((result) => (isObservable(result) ? inScope(() => result) : result)),
      finalize(() => (scope.isHandled = true)),
    );
  }
}

/** A closed socket knows its address only if that was read before, and a run can outlive its client. */
function keepAddress({ socket }: Partial<IncomingMessage>): string | undefined {
  return socket?.remoteAddress;
}
