// What a package that joins Toolscope to another library needs, and an application does not.
export { isPendingResponse } from "./calls/ask";
export { carriedBy, ChatCall, type Checkpoint, checkpointOf } from "./calls/chat-call";
export { outlineOf } from "./calls/check-schemas";
export type { Carried } from "./conversation/conversation";
export type { Shortening } from "./conversation/shortening/state";
export { standIn } from "./decorators/prompt-method";
export { withSignal } from "./environment/context";
export type { Host, HostClues, Method, MethodRequest, ServiceClass } from "./environment/host";
export { addHost } from "./environment/process";
export {
  checkOptions,
  deserializeError,
  onAbort,
  type OptionRule,
  optionRules,
  Secrets,
  type SecretSources,
  serializeError,
  underSignals,
} from "./errors";
export { CHANGED_SINCE_SHOWN } from "./execution/approval";
export { cancelled } from "./execution/failures";
export { type Gate, gate } from "./execution/gate";
export { isOutcomeUnknown, type UnknownWrite } from "./execution/unknown-writes";
export { roleIn, roleOf, type ToolRole, writeOf } from "./tools/roles";
export { chunksOf } from "./messages/chunks";
export { Caller } from "./tools/caller";
export { ProviderRegistry } from "./providers/registry";
export { digest } from "./schema/canonical";
export { isRecord } from "./schema/json-schema";
