import type { ExecutionContext } from "@nestjs/common";
import { type ContextId, ContextIdFactory, ModuleRef } from "@nestjs/core";
import type { Host } from "toolscope/integration";
import type { Application, Wrapper } from "./application";
import { nodeResponseOf, noRequest } from "./execution-context";
import { runGuards } from "./guards";

/** One request or job of an application. */
export class Scope {
  /** Whether the route's handler has finished. */
  isHandled = false;
  #contextId: ContextId | undefined;

  /** @param incoming Absent where there is no request. */
  constructor(
    readonly application: Application,
    readonly incoming?: ExecutionContext,
    private readonly givenId?: ContextId,
  ) {
    this.#contextId = givenId;
  }

  /** A timer or worker that a request started outlives it, and goes on to serve other users. */
  get isOver(): boolean {
    if (!this.isHandled) return false;
    if (this.incoming!.getType() !== "http") return true;
    const response = nodeResponseOf(this.incoming!);
    return response.writableEnded || response.destroyed;
  }

  get host(): Host {
    return {
      ...this.application.settings,
      factoryOf: (Class) => {
        const wrappers = this.application.wrappersOf(Class);
        const wrapper = wrappers.findLast(({ token }) => token === Class) ?? wrappers.at(-1);
        if (wrapper && !wrapper.isDependencyTreeStatic() && !this.incoming && !this.givenId)
          throw noRequest(`${Class.name} is request-scoped`);
        return wrapper && (() => this.instanceOf(wrapper));
      },
      authorize: (request) => runGuards(this, request),
    };
  }

  /** That of the request, so that a tool shares its request-scoped providers with the controller. */
  get contextId(): ContextId {
    if (this.#contextId) return this.#contextId;
    const { incoming } = this;
    const request = incoming?.getArgByIndex<object>(
      incoming.getType<string>() === "graphql" ? 2 : 0,
    ) as Record<string, unknown>;
    const contextId = (this.#contextId = ContextIdFactory.getByRequest(request));
    // Nest gives a request an id of its own only if its controller is request-scoped.
    if (request && ContextIdFactory.getByRequest(request) !== contextId)
      this.application.moduleRef.registerRequestByContextId(
        Object.assign(request, contextId.payload),
        contextId,
      );
    return contextId;
  }

  async instanceOf<Instance extends object>(wrapper: Wrapper): Promise<Instance> {
    return wrapper.isDependencyTreeStatic() && !wrapper.isTransient
      ? (wrapper.instance as Instance)
      : this.moduleRefOf(wrapper).resolve<Instance>(wrapper.token, this.contextId, {
          strict: true,
        });
  }

  /** That of the wrapper's own module, since two modules can give one class different dependencies. */
  moduleRefOf(wrapper: Wrapper | undefined): ModuleRef {
    return (
      wrapper?.host?.getProviderByKey<ModuleRef>(ModuleRef).instance ?? this.application.moduleRef
    );
  }
}
