export { blockRealRequests } from "./block";
export { faults } from "./faults";
export {
  ScriptedModel,
  scriptedModel,
  type ScriptOptions,
  type SentRequest,
  type Step,
} from "./scripted-model";
export type { ScriptedCall, Turn } from "./turn";
