import {
  Inject,
  Injectable,
  type OnApplicationShutdown,
  type OnModuleInit,
  type Type,
} from "@nestjs/common";
import { ApplicationConfig, DiscoveryService, ModuleRef } from "@nestjs/core";
import { llm } from "toolscope";
import { type Host, outlineOf } from "toolscope/integration";
import {
  MODULE_OPTIONS_TOKEN,
  settingsFrom,
  TOOLSCOPE_PROVIDERS,
  type ToolscopeOptions,
} from "./options";
import { openApplications } from "./hosts";
import { parametersOf } from "./parameters";
import { watchGuard } from "./rate-limiters";

/** Nest's record of one provider, controller or guard. */
export type Wrapper = ReturnType<DiscoveryService["getProviders"]>[number];

/** One Nest application, as its conversations see it. */
@Injectable()
export class Application implements OnModuleInit, OnApplicationShutdown {
  readonly settings: Host;
  readonly rateLimiters: readonly Type[];
  /** The request-scoped providers and controllers that have tools or calls. */
  perRequest: readonly Wrapper[] = [];
  #wrappers: ReadonlyMap<unknown, readonly Wrapper[]> | undefined;

  constructor(
    @Inject(MODULE_OPTIONS_TOKEN) options: ToolscopeOptions,
    @Inject(TOOLSCOPE_PROVIDERS) providers: ToolscopeOptions["providers"],
    @Inject(DiscoveryService) private readonly discovery: DiscoveryService,
    @Inject(ModuleRef) readonly moduleRef: ModuleRef,
    @Inject(ApplicationConfig) readonly config: ApplicationConfig,
  ) {
    this.settings = settingsFrom({ ...options, providers });
    this.rateLimiters = options.rateLimiters ?? [];
    // Here, since another module's onModuleInit may make a call before this one's has run.
    openApplications.add(this);
  }

  async onModuleInit(): Promise<void> {
    this.#wrappers = this.#discover();
    try {
      for (const [Class, wrappers] of this.#wrappers) await this.#admit(Class as Type, wrappers);
      this.config.getGlobalGuards().forEach(watchGuard);
    } catch (error) {
      openApplications.delete(this);
      throw error;
    }
  }

  onApplicationShutdown(): void {
    openApplications.delete(this);
  }

  /** The providers and controllers that are of this class, or have it as their token. */
  wrappersOf(Class: unknown): readonly Wrapper[] {
    return (this.#wrappers ?? this.#discover()).get(Class) ?? [];
  }

  async #admit(Class: Type, wrappers: readonly Wrapper[]): Promise<void> {
    await llm.checkSchemas(Class);
    const { tools, hasCalls } = outlineOf(Class);
    for (const key of tools) parametersOf(Class, key);
    const scoped = wrappers.filter((wrapper) => !wrapper.isDependencyTreeStatic());
    if (tools.length > 0 || hasCalls) this.perRequest = [...this.perRequest, ...scoped];
  }

  /** By class, since a request-scoped provider has no instance yet. */
  #discover(): Map<unknown, Wrapper[]> {
    const found = new Map<unknown, Wrapper[]>();
    for (const wrapper of [...this.discovery.getProviders(), ...this.discovery.getControllers()]) {
      const { token, metatype, inject, instance } = wrapper as Wrapper & { instance?: object };
      for (const Class of new Set([token, inject ? undefined : metatype, instance?.constructor])) {
        if (typeof Class === "function" && Class !== Object)
          found.set(Class, [...(found.get(Class) ?? []), wrapper]);
      }
    }
    return found;
  }
}
