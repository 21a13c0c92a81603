// What a package that joins Toolscope to another library needs, and an application does not.
export { isPendingResponse } from "./calls/ask";
export { outlineOf } from "./calls/check-schemas";
export { standIn } from "./decorators/prompt-method";
export type { Host, HostClues, Method, MethodRequest, ServiceClass } from "./environment/host";
export { addHost } from "./environment/process";
export {
  checkOptions,
  deserializeError,
  type OptionRule,
  optionRules,
  Secrets,
  type SecretSources,
  serializeError,
  underSignals,
} from "./errors";
export { CHANGED_SINCE_SHOWN } from "./execution/approval";
export { Caller } from "./tools/caller";
export { ProviderRegistry } from "./providers/registry";
export { digest } from "./schema/canonical";
export { isRecord } from "./schema/json-schema";
