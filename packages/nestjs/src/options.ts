import { ConfigurableModuleBuilder } from "@nestjs/common";
import { llm } from "toolscope";

/** One provider of an application: what `llm.registerProvider` takes, in one object. */
export interface ProviderEntry extends llm.ProviderOptions {
  /** An id, such as `"openai"` or `"openai:completions"`, or a provider of your own. */
  provider: llm.ProviderId | llm.Provider;
}

/** What `ToolscopeModule.forRoot` takes, and the factory of `forRootAsync` gives. */
export interface ToolscopeOptions {
  /** For this application alone. A model that none of them serves is looked up as usual. */
  providers?: readonly ProviderEntry[] | undefined;
  /** Wraps the requests and tool runs of this application alone. */
  middleware?: readonly llm.Middleware[] | undefined;
}

const definition = new ConfigurableModuleBuilder<ToolscopeOptions>()
  .setClassMethodName("forRoot")
  .build();
export const { ConfigurableModuleClass, MODULE_OPTIONS_TOKEN } = definition;

/** The part of an application's `llm.Host` that is the same for each request. */
export function settingsFrom({
  providers: entries = [],
  middleware,
  ...others
}: ToolscopeOptions): llm.Host {
  const [unknown] = Object.keys(others);
  if (unknown)
    throw new llm.UsageError(
      `ToolscopeModule has no option "${unknown}". Use one of: providers, middleware.`,
    );
  if (
    !Array.isArray(entries) ||
    !entries.every((entry: Partial<ProviderEntry>) => entry?.provider)
  ) {
    throw new llm.UsageError(
      'ToolscopeModule\'s providers must be a list of entries such as { provider: "openai", apiKey }.',
    );
  }
  const providers = new llm.ProviderRegistry();
  for (const { provider, ...options } of entries as readonly ProviderEntry[])
    providers.register(provider, options);
  return { providers, middleware };
}
