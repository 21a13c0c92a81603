import type { ExecutionContext } from "@nestjs/common";
import { type ContextId, ContextIdFactory, ModuleRef } from "@nestjs/core";
import type { Application, Wrapper } from "./application";
import { nodeResponseOf, requestOf } from "./execution-context";
import { ownScopes } from "./requests";

/** One request or job of an application. */
export class Scope {
  /** Whether the route's handler has finished. */
  isHandled = false;
  /** Whether the router has called the route's handler. */
  isEntered = false;
  /** Until the function of `ToolscopeService.run` returns or first waits, the scope of the calls that it makes. */
  granted: Scope | undefined;
  /** By method: whether the route's and the global guards allow it, whatever its arguments. */
  readonly cleared = new Map<object, Promise<boolean>>();
  #contextId: ContextId | undefined;

  /** @param incoming Absent where there is no request. */
  constructor(
    readonly application: Application,
    readonly incoming?: ExecutionContext,
    private readonly givenId?: ContextId,
  ) {
    this.#contextId = givenId;
  }

  get hasRequest(): boolean {
    return (this.incoming ?? this.givenId) !== undefined;
  }

  /** Whether it is a route's request that is still being answered. */
  get isOpen(): boolean {
    if (!this.incoming?.getHandler()) return false;
    if (!this.isHandled) return true;
    if (this.incoming.getType() !== "http") return false;
    const response = nodeResponseOf(this.incoming);
    return !response.writableEnded && !response.destroyed;
  }

  /** Ties to this request the request-scoped services that Nest has made for its controller. */
  claimServices(): void {
    const { perRequest } = this.application;
    const contextId = perRequest.length > 0 && idGivenTo(requestOf(this.incoming!));
    if (!contextId) return;
    for (const wrapper of perRequest)
      this.#claim(
        wrapper,
        wrapper.getInstanceByContextId(contextId).instance as object | undefined,
      );
  }

  /** That of the request, so that a tool shares its request-scoped providers with the controller. */
  get contextId(): ContextId {
    if (this.#contextId) return this.#contextId;
    const request = this.incoming && requestOf(this.incoming);
    const given = idGivenTo(request);
    const contextId = (this.#contextId = given ?? ContextIdFactory.getByRequest(request!));
    if (request && !given)
      this.application.moduleRef.registerRequestByContextId(
        Object.assign(request, contextId.payload),
        contextId,
      );
    return contextId;
  }

  async instanceOf<Instance extends object>(wrapper: Wrapper): Promise<Instance> {
    if (wrapper.isDependencyTreeStatic() && !wrapper.isTransient)
      return wrapper.instance as Instance;
    const instance = await this.moduleRefOf(wrapper).resolve<Instance>(
      wrapper.token,
      this.contextId,
      { strict: true },
    );
    this.#claim(wrapper, instance);
    return instance;
  }

  /** A durable provider, or one that a factory hands out again, serves many requests. */
  #claim(wrapper: Wrapper, instance: object | undefined): void {
    const isOwn = !wrapper.isDependencyTreeStatic() && !wrapper.isDependencyTreeDurable();
    if (instance && isOwn && !wrapper.inject && this.hasRequest) ownScopes.set(instance, this);
  }

  /** That of the wrapper's own module, since two modules can give one class different dependencies. */
  moduleRefOf(wrapper: Wrapper | undefined): ModuleRef {
    return (
      wrapper?.host?.getProviderByKey<ModuleRef>(ModuleRef).instance ?? this.application.moduleRef
    );
  }
}

/** Nest gives a request an id of its own only if its controller is request-scoped. */
function idGivenTo(request: object | undefined): ContextId | undefined {
  const contextId = request && ContextIdFactory.getByRequest(request);
  return request && ContextIdFactory.getByRequest(request) === contextId ? contextId : undefined;
}
