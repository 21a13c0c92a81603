// What a package that joins Toolscope to another library needs, and an application does not.
export { standIn } from "./decorators/prompt-method";
export { addHost, type Host } from "./models/host";
export { ProviderRegistry } from "./providers/registry";
export { isRecord } from "./schema/json-schema";
export { checkOptions, type OptionRule, optionRules } from "./schema/option-rules";
export type { MethodRequest, ServiceClass } from "./tools/host";
