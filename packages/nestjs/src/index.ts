export { ChatRoutes } from "./chat-routes/decorator";
export { toolRequestOf } from "./execution-context";
export { ToolscopeModule } from "./module";
export { type ProviderEntry, TOOLSCOPE_PROVIDERS, type ToolscopeOptions } from "./options";
export { RequestSignal } from "./request-signal";
export { type ContextOptions, type RunOptions, ToolscopeService } from "./service";
