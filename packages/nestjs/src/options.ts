import { type CanActivate, ConfigurableModuleBuilder, type Type } from "@nestjs/common";
import type { llm } from "toolscope";
import { checkOptions, type Host, optionRules, ProviderRegistry } from "toolscope/integration";

/** One provider of an application: what `llm.registerProvider` takes, in one object. */
export interface ProviderEntry extends llm.ProviderOptions {
  /**
   * An id, such as `"openai"` or `"openai:completions"`, or a provider of your own. In a test, it can
   * be a `scriptedModel`, which then answers for every model.
   */
  provider: Parameters<ProviderRegistry["register"]>[0];
}

/** What `ToolscopeModule.forRoot` takes, and the factory of `forRootAsync` gives. */
export interface ToolscopeOptions {
  /** For this application alone. A model that none of them serves is looked up as usual. */
  providers?: readonly ProviderEntry[] | undefined;
  /** Wraps the requests and tool calls of this application alone. */
  middleware?: readonly llm.Middleware[] | undefined;
  /** The classes of global or route guards that only count requests. They are never asked about a tool. */
  rateLimiters?: readonly Type<CanActivate>[] | undefined;
}

const definition = new ConfigurableModuleBuilder<ToolscopeOptions>()
  .setClassMethodName("forRoot")
  .build();
export const { ConfigurableModuleClass, MODULE_OPTIONS_TOKEN } = definition;

/**
 * The injection token of the `providers` option. A test can override it, and keep the other options:
 * `.overrideProvider(TOOLSCOPE_PROVIDERS).useValue([{ provider: scriptedModel([…]) }])`.
 */
export const TOOLSCOPE_PROVIDERS = "TOOLSCOPE_PROVIDERS";

/** The part of an application's `Host` that is the same for each request. */
export function settingsFrom(options: ToolscopeOptions): Host {
  checkOptions("ToolscopeModule", options, {
    providers: [
      'a list of entries such as { provider: "openai", apiKey }',
      (list) =>
        Array.isArray(list) && list.every((entry: Partial<ProviderEntry>) => entry?.provider),
    ],
    middleware: optionRules.list,
    rateLimiters: [
      "a list of guard classes",
      (list) => Array.isArray(list) && list.every((Class) => typeof Class === "function"),
    ],
  });
  const providers = new ProviderRegistry();
  for (const { provider, ...settings } of options.providers ?? [])
    providers.register(provider, settings);
  return { providers, middleware: options.middleware };
}
