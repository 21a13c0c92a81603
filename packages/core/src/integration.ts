// What a package that joins Toolscope to another library needs, and an application does not.
export { outlineOf } from "./calls/check-schemas";
export { standIn } from "./decorators/prompt-method";
export { Secrets, type SecretSources, underSignals } from "./errors";
export { addHost, type Host } from "./models/host";
export { ProviderRegistry } from "./providers/registry";
export { isRecord } from "./schema/json-schema";
export { checkOptions, type OptionRule, optionRules } from "./schema/option-rules";
export { digest } from "./schema/canonical";
export { Caller } from "./tools/caller";
export type { HostClues, Method, MethodRequest, ServiceClass } from "./tools/host";
export { CHANGED_SINCE_SHOWN } from "./tools/review";
